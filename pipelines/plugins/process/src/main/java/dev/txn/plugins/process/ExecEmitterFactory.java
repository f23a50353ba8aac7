package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Utf8;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Cursor;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import dev.txn.api.source.NumberRange;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.OpaqueEmitterFactory;
import dev.txn.api.source.SourceReaderFactory;
import dev.txn.api.source.TimeRange;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The emitter {@code exec}. It has a subclass for each kind of metadata that it can put into
 * environment variables.
 */
public abstract class ExecEmitterFactory<M>
    implements SourceReaderFactory<ExecEmitterFactory.Settings, M> {
  private static final String SUMMARY = "Reads what a program prints.";

  /** The program, and what it prints. */
  public record Settings(
      @Doc("The program and its arguments, as in [sh, fetch.sh].") List<String> command,
      @Doc("The format of its standard output.") @Default("jsonl") String format) {
    public Settings {
      ProgramCommand.requireWellFormed(command);
    }
  }

  ExecEmitterFactory() {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Optional<String> format(Settings settings) {
    return Optional.of(settings.format());
  }

  @Override
  public boolean prefersOneAtATime() {
    return true;
  }

  /** An emitter that gives the program {@code TXN_FROM} and {@code TXN_TO}. */
  static <R> Emitter<R> overRanges(
      ProgramCommand command, Function<R, Object> from, Function<R, Object> to) {
    return new Emitter<>() {
      @Override
      public void emitBatch(Attempt attempt, R range, Collector collector) throws IOException {
        collector.collect(
            new ProgramOutput(
                command,
                attempt,
                Map.of(
                    "TXN_FROM", from.apply(range).toString(), "TXN_TO", to.apply(range).toString()),
                collector));
      }

      @Override
      public void probe() {
        command.requireExecutable();
      }
    };
  }

  /** The emitter for ranges of numbers. */
  @Plugin(name = "exec", summary = SUMMARY)
  public static final class OverRange extends ExecEmitterFactory<NumberRange>
      implements EmitterFactory<Settings, NumberRange> {
    @Override
    public Class<NumberRange> metadata() {
      return NumberRange.class;
    }

    @Override
    public Emitter<NumberRange> create(Settings settings, EmitterContext context) {
      return overRanges(
          new ProgramCommand(settings.command(), context), NumberRange::from, NumberRange::to);
    }
  }

  /** The emitter for time windows, whose ends it passes in ISO 8601 and UTC. */
  @Plugin(name = "exec", summary = SUMMARY)
  public static final class OverWindow extends ExecEmitterFactory<TimeRange>
      implements EmitterFactory<Settings, TimeRange> {
    @Override
    public Class<TimeRange> metadata() {
      return TimeRange.class;
    }

    @Override
    public Emitter<TimeRange> create(Settings settings, EmitterContext context) {
      return overRanges(
          new ProgramCommand(settings.command(), context), TimeRange::from, TimeRange::to);
    }
  }

  /**
   * The emitter for a cursor. It gives the program {@code TXN_CURSOR}, and reads the next cursor
   * from the file that {@code TXN_CURSOR_FILE} names.
   */
  @Plugin(name = "exec", summary = SUMMARY)
  public static final class FromCursor extends ExecEmitterFactory<Cursor>
      implements OpaqueEmitterFactory<Settings, Cursor> {
    /** A cursor has to fit into an environment variable. */
    private static final int LONGEST_CURSOR = 64 << 10;

    @Override
    public Class<Cursor> metadata() {
      return Cursor.class;
    }

    @Override
    public OpaqueEmitter<Cursor> create(Settings settings, EmitterContext context) {
      ProgramCommand command = new ProgramCommand(settings.command(), context);
      return new OpaqueEmitter<>() {
        @Override
        public void probe() {
          command.requireExecutable();
        }

        @Override
        public Cursor emitBatch(Attempt attempt, Cursor cursor, Collector collector)
            throws IOException {
          Path file = collector.scratchFolder().resolve("cursor");
          Map<String, String> variables =
              new HashMap<>(
                  Map.of("TXN_CURSOR", cursor.from(), "TXN_CURSOR_FILE", file.toString()));
          if (collector.isReplay()) {
            variables.put("TXN_CURSOR_END", cursor.to());
          }
          collector.collect(new ProgramOutput(command, attempt, variables, collector));
          String next = Files.exists(file) ? read(file) : "";
          return new Cursor(cursor.from(), next.isEmpty() ? cursor.from() : next);
        }
      };
    }

    private static String read(Path file) throws IOException {
      try (InputStream in = Files.newInputStream(file)) {
        byte[] bytes = in.readNBytes(LONGEST_CURSOR + 1);
        String text = new String(bytes, UTF_8);
        if (bytes.length > LONGEST_CURSOR
            || Utf8.firstInvalid(bytes, 0, bytes.length) >= 0
            || text.indexOf(0) >= 0) {
          throw new TxnException(
              ErrorCode.BAD_CURSOR,
              "the cursor in $TXN_CURSOR_FILE must be UTF-8 text of at most 64KiB, without NUL",
              "correct the program, and run the same command again");
        }
        return text.replaceFirst("\r?\n\\z", "");
      }
    }
  }

  @Override
  public List<Path> localPaths(Settings settings, Path pipelineFolder) {
    return List.of(pipelineFolder);
  }
}
