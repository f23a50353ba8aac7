package dev.txn.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.ConsoleRunListener;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.VersionProvider;
import dev.txn.cli.reference.CompletionScripts;
import dev.txn.cli.reference.PluginText;
import dev.txn.engine.reference.JsonSchema;
import dev.txn.engine.reference.PluginEntry;
import dev.txn.engine.support.Suggestions;
import dev.txn.engine.support.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

/** The commands that describe txn itself, and need no pipeline. */
final class ReferenceCommands {
  private ReferenceCommands() {}

  @Command(
      name = "plugins",
      mixinStandardHelpOptions = true,
      versionProvider = VersionProvider.class,
      header = {
        "Lists the plugins, or the settings of those with one name.",
        "",
        "  txn plugins",
        "  txn plugins tail",
        ""
      })
  static final class PluginsCommand implements TxnCommand.Action {
    @Parameters(
        arity = "0..1",
        paramLabel = "NAME",
        description = "What follows type: in a pipeline file.")
    private @Nullable String name;

    @Override
    public int execute(Invocation invocation, Console console) {
      List<PluginEntry> all = allPlugins(invocation, console);
      List<PluginEntry> shown =
          all.stream().filter(plugin -> name == null || plugin.name().equals(name)).toList();
      if (name != null && shown.isEmpty()) {
        throw new TxnException(
            ErrorCode.WRONG_USAGE,
            "there is no plugin \"" + name + "\"",
            Suggestions.hint(
                name, all.stream().map(PluginEntry::name).distinct().sorted().toList()));
      } else if (console.isJson()) {
        shown.forEach(plugin -> console.report(Console.event("plugin", plugin)));
      } else {
        int width =
            invocation.terminal().stdoutIsTerminal()
                ? invocation.terminal().width().getAsInt()
                : Short.MAX_VALUE;
        (name == null ? PluginText.list(shown, width) : PluginText.details(shown))
            .forEach(console::report);
      }
      return ExitCodes.DONE;
    }
  }

  @Command(
      name = "schema",
      mixinStandardHelpOptions = true,
      versionProvider = VersionProvider.class,
      header = {
        "Prints the JSON Schema of a pipeline file, for editors.",
        "",
        "  txn schema > txn.schema.json",
        ""
      })
  static final class SchemaCommand implements TxnCommand.Action {
    @Override
    public int execute(Invocation invocation, Console console) {
      ObjectNode schema = JsonSchema.of(allPlugins(invocation, console));
      (console.isJson() ? Json.text(schema) : Json.indented(schema))
          .lines()
          .forEach(console::report);
      return ExitCodes.DONE;
    }
  }

  @Command(
      name = "completion",
      mixinStandardHelpOptions = true,
      versionProvider = VersionProvider.class,
      header = {
        "Prints the script with which bash or zsh completes txn's commands.",
        "",
        "  txn completion bash > txn.bash",
        ""
      })
  static final class CompletionCommand implements TxnCommand.Action {
    @Parameters(
        arity = "0..1",
        paramLabel = "SHELL",
        description = "bash or zsh. Default: zsh if that is $SHELL, or else bash.")
    private @Nullable String shell;

    /** The completion script, as {@code --json} reports it. */
    record Script(String shell, String script) {}

    @Override
    public int execute(Invocation invocation, Console console) {
      String chosen =
          requireNonNullElse(
              shell,
              invocation.environment().getOrDefault("SHELL", "").endsWith("zsh") ? "zsh" : "bash");
      CommandLine.Model.CommandSpec txn = TxnCommand.parser().getCommandSpec();
      String script =
          switch (chosen) {
            case "bash" -> CompletionScripts.bash(txn);
            case "zsh" -> CompletionScripts.zsh(txn);
            default ->
                throw new TxnException(
                    ErrorCode.WRONG_USAGE,
                    "there is no completion for \"" + chosen + "\"",
                    "choose from: bash, zsh");
          };
      return console.reportSuccess(
          "completion", new Script(chosen, script), script.lines().toList());
    }
  }

  private static List<PluginEntry> allPlugins(Invocation invocation, Console console) {
    return PluginEntry.all(
        new ConsoleRunListener(console).newContextWithoutRows(invocation).plugins());
  }
}
