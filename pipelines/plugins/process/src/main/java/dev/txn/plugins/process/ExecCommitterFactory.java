package dev.txn.plugins.process;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import dev.txn.api.settings.StreamPlaceholder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The committer {@code exec}. It stores no mark, so a delivery may be repeated, with the same
 * idempotency key.
 */
@Plugin(name = "exec", summary = "Gives each transaction's rows to a program, at least once.")
public final class ExecCommitterFactory implements CommitterFactory<ExecCommitterFactory.Settings> {
  /** The program, and what it reads. */
  public record Settings(
      @Doc("The program and its arguments, as in [sh, load.sh].") List<String> command,
      @Doc("The format of its standard input: jsonl, csv or parquet.") @Default("jsonl")
          Encoding format,
      @Doc("Environment variables for the program. A value may have `{stream}`.")
          @Nullable Map<String, String> env) {
    public Settings {
      ProgramCommand.requireWellFormed(command);
      if (env != null
          && !env.entrySet().stream()
              .allMatch(
                  each ->
                      each.getKey().matches("[A-Za-z_]\\w*") && each.getValue().indexOf(0) < 0)) {
        throw new SettingException(
            "env",
            "a name in \"env\" must be letters, digits and _, and a value cannot hold NUL",
            "write it as in {TABLE: orders}");
      }
    }

    Map<String, String> variables() {
      return requireNonNullElse(env, Map.of());
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return settings.format();
  }

  @Override
  public Optional<String> destination(Settings settings) {
    // Name only the program, since its arguments may hold a password.
    return Optional.of("the program " + settings.command().get(0));
  }

  @Override
  public boolean isExclusive() {
    return false;
  }

  @Override
  public Optional<String> destinationId(Settings settings) {
    return Optional.empty();
  }

  /**
   * The command is never filled in: a shell would run the name, and jq has a {@code {stream}} of
   * its own.
   */
  @Override
  public boolean isTemplate(Settings settings) {
    return settings.variables().values().stream().anyMatch(StreamPlaceholder::isIn);
  }

  @Override
  public Settings forStream(Settings template, String stream, List<String> key) {
    if (stream.indexOf(0) >= 0) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "the name of the stream \"" + stream + "\" holds NUL, so no program can be given it",
          "rename the stream at its source, or leave it out with \"streams\" in this output");
    }
    Map<String, String> variables = new TreeMap<>();
    template
        .variables()
        .forEach((name, value) -> variables.put(name, StreamPlaceholder.fill(value, stream)));
    variables.put("TXN_STREAM", stream);
    return new Settings(template.command(), template.format(), variables);
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    ProgramCommand command = new ProgramCommand(settings.command(), context);
    return new Committer() {
      @Override
      public void commit(Delivery delivery) throws IOException {
        Map<String, String> variables = new HashMap<>(settings.variables());
        variables.put("TXN_TXID", Long.toString(delivery.txid()));
        variables.put("TXN_IDEMPOTENCY_KEY", delivery.mark().delivery().toString());
        variables.put("TXN_ROWS", Long.toString(delivery.rows().count()));
        for (RowFile file : delivery.rows().files()) {
          ProcessTree tree =
              command.start(
                  command
                      .builder(variables)
                      .redirectInput(file.path().toFile())
                      .redirectErrorStream(true));
          try {
            tree.awaitSuccess(context.timeout());
          } catch (IOException | TxnException e) {
            tree.terminate();
            throw e;
          }
        }
      }

      @Override
      public void probe() {
        command.requireExecutable();
      }
    };
  }
}
