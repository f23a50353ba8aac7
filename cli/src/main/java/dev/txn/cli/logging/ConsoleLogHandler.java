package dev.txn.cli.logging;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Tone;
import dev.txn.engine.support.json.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.stream.Stream;

/**
 * Prints log lines on standard error, with their secrets masked. They go through the {@link
 * Console}, which escapes terminal codes and keeps them clear of the progress line.
 */
final class ConsoleLogHandler extends Handler {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  /** The loggers are held here, since an unreferenced one is garbage-collected with its level. */
  private final Map<Logger, Level> levels = new HashMap<>();

  private final SimpleFormatter parameters = new SimpleFormatter();
  private final Console console;

  ConsoleLogHandler(Map<String, Level> levelsByName, Console console) {
    levelsByName.forEach((name, level) -> levels.put(Logger.getLogger(name), level));
    this.console = console;
  }

  void install() {
    levels.forEach(Logger::setLevel);
    Logger.getLogger(LogLevels.ROOT).addHandler(this);
  }

  void uninstall() {
    Logger root = Logger.getLogger(LogLevels.ROOT);
    root.removeHandler(this);
    root.setLevel(Level.OFF);
    levels.keySet().stream()
        .filter(logger -> !logger.equals(root))
        .forEach(logger -> logger.setLevel(null));
  }

  @Override
  public void publish(LogRecord entry) {
    String time = TIME.format(entry.getInstant());
    String level = LogLevels.nameOf(entry.getLevel());
    String message = LogMasker.mask(messageWithStackTrace(entry));
    if (console.isJson()) {
      print(
          Json.text(
              Console.event("log")
                  .put("time", time)
                  .put("level", level)
                  .put("logger", entry.getLoggerName())
                  .put("message", message)));
      return;
    }
    // Further lines are indented, so that no text from outside can pass for a line of txn's.
    String text = time + " " + level + " " + entry.getLoggerName() + ": " + message.stripTrailing();
    synchronized (console) {
      Stream.of(text.replace("\n", "\n  ").replace("\t", "  ").split("\n", -1))
          .forEach(this::print);
    }
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}

  private String messageWithStackTrace(LogRecord entry) {
    StringWriter text = new StringWriter().append(parameters.formatMessage(entry));
    if (entry.getThrown() != null) {
      entry.getThrown().printStackTrace(new PrintWriter(text.append('\n')));
    }
    return text.toString();
  }

  private void print(String line) {
    console.printToStderr(Tone.PLAIN, line, null);
  }
}
