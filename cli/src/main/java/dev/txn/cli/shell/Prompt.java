package dev.txn.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.cli.console.Invocation;
import dev.txn.engine.support.Ticker;
import java.io.IOError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Reads the shell's input from the terminal, with line editing and history, and handles Ctrl-C
 * while a statement runs.
 */
final class Prompt implements AutoCloseable {
  /** If a statement has not stopped this long after Ctrl-C, another Ctrl-C ends the shell. */
  private static final Duration CANCEL_GRACE_PERIOD = Duration.ofSeconds(3);

  private static final int KILLED_BY_SIGINT = 130;

  private final Invocation invocation;
  private final Terminal terminal;
  private final LineReader reader;
  private final AtomicReference<@Nullable Duration> cancelledAt = new AtomicReference<>();

  Prompt(Invocation invocation, TabCompleter vocabulary) throws IOException {
    this.invocation = invocation;
    terminal =
        TerminalBuilder.builder()
            .system(true)
            .dumb(true)
            .encoding(UTF_8)
            .graphemeCluster(false)
            .build();
    terminal.handle(Terminal.Signal.INT, signal -> cancel());
    LineReaderBuilder builder =
        LineReaderBuilder.builder()
            .terminal(terminal)
            .appName("txn")
            .parser(new StatementParser())
            .completer(vocabulary)
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            .option(LineReader.Option.CASE_INSENSITIVE, true)
            .variable(LineReader.SECONDARY_PROMPT_PATTERN, "...> ");
    if (invocation.allowsColour()) {
      builder.highlighter(new SyntaxHighlighter(vocabulary));
    } else {
      Stream.of(
              LineReader.COMPLETION_STYLE_STARTING,
              LineReader.COMPLETION_STYLE_LIST_STARTING,
              LineReader.COMPLETION_STYLE_DESCRIPTION,
              LineReader.COMPLETION_STYLE_LIST_DESCRIPTION,
              LineReader.COMPLETION_STYLE_LIST_BACKGROUND)
          .forEach(style -> builder.variable(style, "default"));
    }
    historyFile(invocation.environment())
        .ifPresent(file -> builder.variable(LineReader.HISTORY_FILE, file));
    reader = builder.build();
  }

  /** Returns the next input. Empty after Ctrl-D, or when the process is asked to stop. */
  Optional<String> read() {
    while (!invocation.stopRequested().getAsBoolean()) {
      try {
        return Optional.of(readUntilStopped(() -> reader.readLine("txn> ")));
      } catch (UserInterruptException e) {
        // Ctrl-C drops the line.
      } catch (EndOfFileException | IOError e) {
        break;
      }
    }
    return Optional.empty();
  }

  /** Returns the invocation for the statements of one input line. Ctrl-C sets its stop flag. */
  Invocation newInterruptibleInvocation() {
    cancelledAt.set(null);
    return invocation.with(
        invocation.terminal(),
        () -> cancelledAt.get() != null || invocation.stopRequested().getAsBoolean(),
        this::ask);
  }

  @Override
  public void close() throws IOException {
    terminal.close();
  }

  // Uses a separate reader, so that the answer is not parsed as a statement, and stays out of the
  // history.
  private @Nullable String ask(String question) {
    try {
      return readUntilStopped(
          () -> LineReaderBuilder.builder().terminal(terminal).build().readLine(question));
    } catch (UserInterruptException | EndOfFileException | IOError e) {
      return null;
    }
  }

  /**
   * Runs {@code reading}, and interrupts its wait for a key when a stop is requested, as by
   * SIGTERM.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The scheduled task ends with the executor.
  private String readUntilStopped(Supplier<String> reading) {
    Thread waiting = Thread.currentThread();
    ScheduledExecutorService watch = Executors.newSingleThreadScheduledExecutor();
    watch.scheduleWithFixedDelay(
        () -> {
          if (invocation.stopRequested().getAsBoolean()) {
            waiting.interrupt();
          }
        },
        200,
        200,
        TimeUnit.MILLISECONDS);
    try {
      return reading.get();
    } finally {
      watch.shutdownNow();
    }
  }

  private void cancel() {
    Duration now = Ticker.SYSTEM.elapsed();
    Duration first = cancelledAt.compareAndExchange(null, now);
    if (first != null && now.minus(first).compareTo(CANCEL_GRACE_PERIOD) > 0) {
      // Halting is as safe as SIGKILL: the next run recovers.
      Runtime.getRuntime().halt(KILLED_BY_SIGINT);
    }
  }

  /**
   * Returns the history file, in a folder that only its owner can read, since queries contain data.
   * Empty if there is no writable folder for it.
   */
  private static Optional<Path> historyFile(Map<String, String> environment) {
    String home = environment.getOrDefault("HOME", "");
    String states = environment.getOrDefault("XDG_STATE_HOME", "");
    if (!states.startsWith("/") && !home.startsWith("/")) {
      return Optional.empty();
    }
    Path folder =
        (states.startsWith("/") ? Path.of(states) : Path.of(home, ".local/state")).resolve("txn");
    try {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      return Optional.of(folder.resolve("history")).filter(file -> Files.isWritable(folder));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
