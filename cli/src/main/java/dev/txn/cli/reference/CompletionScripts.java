package dev.txn.cli.reference;

import static java.util.stream.Collectors.joining;

import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Generates the bash and zsh scripts that complete commands, flags and files, from picocli's model.
 * picocli's own script offers no files for a parameter that may also be SQL, and has no native form
 * for zsh.
 */
public final class CompletionScripts {
  private static final Set<String> FILE_LABELS = Set.of("FILE", "DIR");

  private CompletionScripts() {}

  public static String bash(CommandSpec txn) {
    String flags =
        commandsOf(txn)
            .map(
                command ->
                    "      "
                        + command.name()
                        + ") words='"
                        + flagsOf(command).collect(joining(" "))
                        + "' ;;\n")
            .collect(joining());
    return """
    # Completes txn in bash. Where it offers nothing, bash offers files.
    _txn() {
      local current=${COMP_WORDS[COMP_CWORD]} words=
      if [ "$COMP_CWORD" = 1 ] || [ "${COMP_WORDS[1]}" = help ]; then
        words='COMMANDS help FLAGS'
      elif [[ $current == -* ]]; then
        case ${COMP_WORDS[1]} in
    CASES    esac
      elif [ "${COMP_WORDS[1]}" = completion ]; then
        words='bash zsh'
      fi
      mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    }
    complete -o default -F _txn txn
    """
        .replace("COMMANDS", commandsOf(txn).map(CommandSpec::name).collect(joining(" ")))
        .replace("FLAGS", flagsOf(txn).collect(joining(" ")))
        .replace("CASES", flags);
  }

  public static String zsh(CommandSpec txn) {
    String commands =
        commandsOf(txn)
            .map(
                command ->
                    "    "
                        + quoted(command.name() + ":" + command.usageMessage().header()[0])
                        + "\n")
            .collect(joining());
    String cases =
        commandsOf(txn)
            .map(
                command ->
                    "    "
                        + command.name()
                        + ") _arguments "
                        + command.options().stream()
                            .map(CompletionScripts::forZsh)
                            .collect(joining(" \\\n      "))
                        + (command.name().equals("completion")
                            ? " ':shell:(bash zsh)'"
                            : " '*:file:_files'")
                        + " ;;\n")
            .collect(joining());
    return """
    #compdef txn
    _txn() {
      local -a commands=(
    COMMANDS  )
      if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
        _describe command commands
        return
      fi
      shift words
      (( CURRENT-- ))
      case $words[1] in
    CASES  esac
    }
    # From a folder of $fpath this file is itself the function. Otherwise it is being sourced.
    if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _txn "$@"; else compdef _txn txn; fi
    """
        .replace("COMMANDS", commands)
        .replace("CASES", cases);
  }

  public static Stream<CommandSpec> commandsOf(CommandSpec txn) {
    return txn.subcommands().values().stream().map(CommandLine::getCommandSpec);
  }

  private static Stream<String> flagsOf(CommandSpec command) {
    return command.options().stream().map(OptionSpec::longestName);
  }

  private static String forZsh(OptionSpec option) {
    String value =
        option.arity().max() == 0
            ? ""
            : ":"
                + option.paramLabel()
                + ":"
                + (FILE_LABELS.contains(option.paramLabel()) ? "_files" : " ");
    return quoted(
        option.longestName()
            + "["
            + String.join(" ", option.description()).replaceAll("[\\[\\]:\\\\]", "\\\\$0")
            + "]"
            + value);
  }

  private static String quoted(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }
}
