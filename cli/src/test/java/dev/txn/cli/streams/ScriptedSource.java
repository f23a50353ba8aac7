package dev.txn.cli.streams;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Plugin;
import dev.txn.api.PluginContext;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.api.source.Cursor;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.OpaqueEmitterFactory;
import dev.txn.api.source.SourceReaderFactory;
import dev.txn.api.source.StreamBatch;
import dev.txn.api.source.StreamSupport;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * A coordinator, and an emitter of each kind, that play the batches which a test has written as
 * code.
 */
@Plugin(name = "scripted", summary = "For tests.")
public final class ScriptedSource implements CoordinatorFactory<ScriptedSource.Settings, Cursor> {
  private static final Map<Path, List<Collector.StreamBody>> SCRIPTS = new ConcurrentHashMap<>();

  /** With {@code opaque}, the emitter moves the cursor. */
  public record Settings(@Default("false") boolean opaque) {}

  /** The emitters have no settings. */
  public record None() {}

  /**
   * Makes the plugins known in a test's folder, and returns the list of batches, which the test may
   * change.
   */
  static List<Collector.StreamBody> install(InFolder test) throws IOException {
    Path jar = test.folder.resolve("scripted.jar");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Class<?> plugin : List.of(ScriptedSource.class, Planned.class, Opaque.class)) {
        out.putNextEntry(new ZipEntry("META-INF/services/" + plugin.getInterfaces()[0].getName()));
        out.write(plugin.getName().getBytes(UTF_8));
      }
    }
    test.environment.put("TXN_PLUGIN_PATH", jar.toString());
    return SCRIPTS.computeIfAbsent(
        test.folder.toRealPath(), folder -> new CopyOnWriteArrayList<>());
  }

  /** Fields that are all text. */
  static List<Column> fields(String... names) {
    return Stream.of(names)
        .map(name -> new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR)))
        .toList();
  }

  /** Writes rows that are given as values with commas between them. An empty value is NULL. */
  static void write(RowWriter writer, String... rows) {
    for (int line = 0; line < rows.length; line++) {
      String[] values = rows[line].split(",", -1);
      for (int i = 0; i < values.length; i++) {
        if (!values[i].isEmpty()) {
          writer.setText(i, values[i]);
        }
      }
      writer.endRow(line + 1);
    }
  }

  /** One stream's part of a batch. */
  static Collector.StreamBody stream(StreamBatch batch, String... rows) {
    return collector ->
        collector.stream(batch, inner -> write(inner.rows(batch.name(), batch.fields()), rows));
  }

  static Collector.StreamBody together(Collector.StreamBody... parts) {
    return collector -> {
      for (Collector.StreamBody part : parts) {
        part.emit(collector);
      }
    };
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<Cursor> metadata() {
    return Cursor.class;
  }

  @Override
  public boolean mayChange(Settings settings) {
    return settings.opaque();
  }

  @Override
  public Coordinator<Cursor> create(Settings settings, CoordinatorContext context)
      throws IOException {
    List<Collector.StreamBody> script = scriptOf(context);
    return new Coordinator<>() {
      @Override
      public void refresh() {}

      @Override
      public boolean isReady(Cursor previous) {
        return endOf(previous) < script.size();
      }

      @Override
      public Cursor initializeTransaction(long txid, Cursor previous) {
        return new Cursor(
            String.valueOf(endOf(previous)),
            String.valueOf(endOf(previous) + (settings.opaque() ? 0 : 1)));
      }
    };
  }

  private static int endOf(Cursor previous) {
    return previous == null ? 0 : Integer.parseInt(previous.to());
  }

  private static List<Collector.StreamBody> scriptOf(PluginContext context) throws IOException {
    return SCRIPTS.get(context.pipelineFolder().toRealPath());
  }

  /** What both emitters say of themselves. */
  public abstract static class OfRows implements SourceReaderFactory<None, Cursor> {
    @Override
    public Class<None> settings() {
      return None.class;
    }

    @Override
    public Class<Cursor> metadata() {
      return Cursor.class;
    }

    @Override
    public StreamSupport streams(None settings, Record coordinatorSettings) {
      return StreamSupport.ON_REQUEST;
    }

    @Override
    public boolean declaresFields() {
      return true;
    }

    OpaqueEmitter<Cursor> open(EmitterContext context) throws IOException {
      List<Collector.StreamBody> script = scriptOf(context);
      return (attempt, cursor, collector) -> {
        int index = Integer.parseInt(cursor.from());
        script.get(index).emit(collector);
        return new Cursor(cursor.from(), String.valueOf(index + 1));
      };
    }
  }

  /** Reads the batch that the coordinator has planned. */
  @Plugin(name = "scripted", summary = "For tests.")
  public static final class Planned extends OfRows implements EmitterFactory<None, Cursor> {
    @Override
    public Emitter<Cursor> create(None settings, EmitterContext context) throws IOException {
      return open(context)::emitBatch;
    }
  }

  /** Reads the next batch. */
  @Plugin(name = "scripted", summary = "For tests.")
  public static final class Opaque extends OfRows implements OpaqueEmitterFactory<None, Cursor> {
    @Override
    public OpaqueEmitter<Cursor> create(None settings, EmitterContext context) throws IOException {
      return open(context);
    }
  }
}
