package dev.txn.plugins.s3.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import java.util.Optional;

/**
 * Creates the emitters that read S3 objects. As with files, each emitter has the name of its
 * format.
 */
public abstract class ObjectEmitterFactory
    implements EmitterFactory<ObjectEmitterFactory.Settings, ObjectList> {
  /** These emitters have no settings beyond those of their format. */
  public record Settings() {}

  /** The emitter {@code jsonl}. */
  @Plugin(name = "jsonl", summary = "Reads objects of JSON Lines.")
  public static final class JsonLines extends ObjectEmitterFactory {}

  /** The emitter {@code csv}. */
  @Plugin(name = "csv", summary = "Reads CSV objects.")
  public static final class Csv extends ObjectEmitterFactory {}

  /** The emitter {@code lines}. */
  @Plugin(name = "lines", summary = "Reads objects of text lines, such as logs.")
  public static final class Lines extends ObjectEmitterFactory {}

  /** The emitter {@code parquet}. */
  @Plugin(name = Format.PARQUET, summary = "Reads Parquet objects, with their own types.")
  public static final class Parquet extends ObjectEmitterFactory {}

  ObjectEmitterFactory() {}

  @Override
  public boolean isFreeToRead() {
    return true;
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<ObjectList> metadata() {
    return ObjectList.class;
  }

  @Override
  public Optional<String> format(Settings settings) {
    return Optional.of(requireNonNull(getClass().getAnnotation(Plugin.class)).name());
  }

  @Override
  public Emitter<ObjectList> create(Settings settings, EmitterContext context) {
    return new ObjectEmitter(
        (S3CoordinatorFactory.Settings) context.coordinatorSettings(), context);
  }
}
