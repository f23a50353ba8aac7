package dev.txn.plugins.process;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import dev.txn.api.settings.SettingException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A program with its arguments, which runs in the pipeline's folder with no shell. */
public record ProgramCommand(List<String> words, PluginContext context) {
  private static final String COMMAND_HINT =
      "\"command\" is a program and its arguments, with no shell. A script in the pipeline's folder"
          + " needs ./ in front, and the right to be executed";

  /** Validates a command, for the constructors of settings records. */
  public static void requireWellFormed(List<String> words) {
    if (words.isEmpty()
        || words.get(0).isBlank()
        || words.stream().anyMatch(word -> word.indexOf(0) >= 0)) {
      throw new SettingException(
          "command",
          "\"command\" must start with a program, and cannot hold NUL",
          "write it as in [sh, fetch.sh]");
    }
  }

  public String program() {
    return words.get(0);
  }

  ProcessBuilder builder(Map<String, String> variables) {
    ProcessBuilder builder = new ProcessBuilder(words).directory(context.pipelineFolder().toFile());
    // Set only the variables that differ from the inherited values, since setting a value that is
    // not valid text would corrupt it.
    context
        .environment()
        .forEach(
            (name, value) -> {
              if (!value.equals(System.getenv(name))) {
                builder.environment().put(name, value);
              }
            });
    builder.environment().putAll(variables);
    return builder;
  }

  ProcessTree start(ProcessBuilder builder) {
    try {
      return new ProcessTree(builder, program());
    } catch (IOException e) {
      throw new TxnException(
          ErrorCode.PROGRAM_NOT_STARTED,
          "cannot start "
              + program()
              + ": "
              + String.valueOf(e.getMessage()).replaceFirst("(?s).*error(=\\d+,|: \\d+) ", ""),
          COMMAND_HINT,
          e);
    }
  }

  public void requireExecutable() {
    Stream<String> places =
        program().contains("/")
            ? Stream.of(".")
            : Stream.of(requireNonNullElse(System.getenv("PATH"), "/bin:/usr/bin").split(":", -1));
    if (places
        .map(place -> context.pipelineFolder().resolve(place).resolve(program()))
        .noneMatch(file -> Files.isRegularFile(file) && Files.isExecutable(file))) {
      throw new TxnException(
          ErrorCode.PROGRAM_NOT_STARTED,
          "there is no program " + program() + " that can be executed",
          COMMAND_HINT);
    }
  }
}
