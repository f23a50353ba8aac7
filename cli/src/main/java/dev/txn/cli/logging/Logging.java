package dev.txn.cli.logging;

import dev.txn.cli.console.Console;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/** Turns logging on for a command that asks for it, and keeps it silent and cheap otherwise. */
public final class Logging {
  public static final String VARIABLE = "TXN_LOG";
  public static final String FLAG = "--verbose";

  /**
   * What {@link #FLAG} stands for: txn's steps, and about one line for each request to a server.
   */
  static final String VERBOSE_LEVELS =
      "info,dev.txn=debug,org.mariadb=debug,org.postgresql=debug,software.amazon.awssdk.request=debug";

  private static @Nullable ConsoleLogHandler current;

  private Logging() {}

  /** Chooses the process's backend. It must be called before any class asks for a logger. */
  public static void prepareProcess(List<String> arguments, Map<String, String> environment) {
    // Java's default configuration would print warnings unmasked, such as a URL with its password.
    System.setProperty("java.util.logging.config.file", "/dev/null");
    // A later command in a shell may have the flag.
    boolean mayLog = environment.containsKey(VARIABLE) || arguments.contains("shell");
    for (String argument : arguments) {
      mayLog |= argument.startsWith(FLAG);
    }
    if (!mayLog) {
      // This spares an idle run the search for a backend, and the start of java.util.logging.
      System.setProperty("slf4j.provider", NOP_FallbackServiceProvider.class.getName());
      System.setProperty("slf4j.internal.verbosity", "WARN");
    }
  }

  /** Runs a command, and meanwhile shows on its console the log lines that were asked for. */
  public static int during(
      IntSupplier command, boolean verbose, Map<String, String> environment, Console console) {
    String levels = (verbose ? VERBOSE_LEVELS + "," : "") + environment.getOrDefault(VARIABLE, "");
    if (levels.isBlank()) {
      return command.getAsInt();
    }
    // A command in a shell has its own levels, and the shell's apply again after it.
    ConsoleLogHandler outer = current;
    switchTo(new ConsoleLogHandler(LogLevels.parse(levels), console));
    try {
      return command.getAsInt();
    } finally {
      switchTo(outer);
    }
  }

  private static void switchTo(@Nullable ConsoleLogHandler next) {
    if (current != null) {
      current.uninstall();
    }
    current = next;
    if (next != null) {
      next.install();
    }
  }
}
