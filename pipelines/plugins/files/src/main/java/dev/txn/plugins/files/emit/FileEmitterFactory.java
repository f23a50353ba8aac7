package dev.txn.plugins.files.emit;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.GlobSettings;
import dev.txn.plugins.files.source.SourceFolder;
import java.util.Optional;

/**
 * Creates the emitters that read files. Each emitter has the name and the settings of its format.
 */
public abstract class FileEmitterFactory
    implements EmitterFactory<FileEmitterFactory.Settings, FileSlices> {
  /** These emitters have no settings beyond those of their format. */
  public record Settings() {}

  /** The emitter {@code jsonl}. */
  @Plugin(name = "jsonl", summary = "Reads files of JSON Lines.")
  public static final class JsonLines extends FileEmitterFactory {}

  /** The emitter {@code csv}. */
  @Plugin(name = "csv", summary = "Reads CSV files.")
  public static final class Csv extends FileEmitterFactory {}

  /** The emitter {@code lines}. */
  @Plugin(name = "lines", summary = "Reads files of text lines, such as logs.")
  public static final class Lines extends FileEmitterFactory {}

  /** The emitter {@code parquet}. */
  @Plugin(name = Format.PARQUET, summary = "Reads Parquet files, with their own types.")
  public static final class Parquet extends FileEmitterFactory {}

  FileEmitterFactory() {}

  @Override
  public boolean isFreeToRead() {
    return true;
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<FileSlices> metadata() {
    return FileSlices.class;
  }

  @Override
  public Optional<String> format(Settings settings) {
    return Optional.of(requireNonNull(getClass().getAnnotation(Plugin.class)).name());
  }

  @Override
  public Emitter<FileSlices> create(Settings settings, EmitterContext context) {
    GlobSettings source = (GlobSettings) context.coordinatorSettings();
    return new FileEmitter(
        context.pipelineFolder(),
        new SourceFolder(source, context),
        source.settle(),
        source.onMissing());
  }
}
