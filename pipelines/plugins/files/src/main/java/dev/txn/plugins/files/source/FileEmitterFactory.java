package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Plugin;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import java.time.Duration;
import java.util.Optional;

/** The emitters over files. Each has the name of its format, and that format's settings. */
public abstract class FileEmitterFactory
    implements EmitterFactory<FileEmitterFactory.Settings, FileSlices> {
  /** It has none of its own. */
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

  FileEmitterFactory() {}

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
    return new FileEmitter(
        context.pipelineFolder(),
        context.coordinatorSettings() instanceof FilesCoordinatorFactory.Settings files
            ? files.settle()
            : Duration.ZERO);
  }
}
