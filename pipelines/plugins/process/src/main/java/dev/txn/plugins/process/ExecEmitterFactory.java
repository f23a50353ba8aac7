package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Fault;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Utf8;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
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
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The emitter {@code exec}, once for each kind of metadata that it can put into variables. */
public abstract class ExecEmitterFactory<M>
    implements SourceReaderFactory<ExecEmitterFactory.Settings, M> {
  private static final String SUMMARY = "Reads what a program prints.";

  /** The program, and what it prints. */
  public record Settings(
      @Doc("The program and its arguments, as in [sh, fetch.sh].") List<String> command,
      @Doc("The format of its standard output.") @Default("jsonl") String format) {
    public Settings {
      if (command.isEmpty()
          || command.get(0).isBlank()
          || command.stream().anyMatch(word -> word.indexOf(0) >= 0)) {
        throw new SettingException(
            "command",
            "\"command\" must start with a program, and cannot hold NUL",
            "write it as in [sh, fetch.sh]");
      }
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

  /** Gives the program {@code TXN_FROM} and {@code TXN_TO}. */
  @Plugin(name = "exec", summary = SUMMARY)
  public static final class OverRange extends ExecEmitterFactory<NumberRange>
      implements EmitterFactory<Settings, NumberRange> {
    @Override
    public Class<NumberRange> metadata() {
      return NumberRange.class;
    }

    @Override
    public Emitter<NumberRange> create(Settings settings, EmitterContext context) {
      return new Emitter<>() {
        @Override
        public void emitBatch(Attempt attempt, NumberRange range, Collector collector)
            throws IOException {
          collector.collect(
              new Program(
                  settings.command(),
                  context.pipelineFolder(),
                  attempt,
                  Map.of(
                      "TXN_FROM", Long.toString(range.from()), "TXN_TO", Long.toString(range.to())),
                  collector));
        }

        @Override
        public void probe() {
          Program.requireExecutable(settings.command().get(0), context.pipelineFolder());
        }
      };
    }
  }

  /** Gives the program {@code TXN_CURSOR}, and takes the next one from {@code TXN_CURSOR_FILE}. */
  @Plugin(name = "exec", summary = SUMMARY)
  public static final class FromCursor extends ExecEmitterFactory<Cursor>
      implements OpaqueEmitterFactory<Settings, Cursor> {
    /** It has to fit into an environment variable. */
    private static final int LONGEST_CURSOR = 64 << 10;

    @Override
    public Class<Cursor> metadata() {
      return Cursor.class;
    }

    @Override
    public OpaqueEmitter<Cursor> create(Settings settings, EmitterContext context) {
      return new OpaqueEmitter<>() {
        @Override
        public void probe() {
          Program.requireExecutable(settings.command().get(0), context.pipelineFolder());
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
          collector.collect(
              new Program(
                  settings.command(), context.pipelineFolder(), attempt, variables, collector));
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
              Fault.PERMANENT,
              "the cursor in $TXN_CURSOR_FILE must be UTF-8 text of at most 64KiB, without NUL",
              "correct the program, and run the same command again");
        }
        return text.replaceFirst("\r?\n\\z", "");
      }
    }
  }
}
