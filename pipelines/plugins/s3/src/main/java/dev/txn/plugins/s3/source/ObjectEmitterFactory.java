package dev.txn.plugins.s3.source;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.plugins.files.drop.DropEmitterFactory;

/** Creates the emitters that read S3 objects, one for each format. */
public abstract class ObjectEmitterFactory extends DropEmitterFactory<ObjectList> {

  /** The emitter {@code jsonl}. */
  @Plugin(name = "jsonl", summary = "Reads objects of JSON Lines.")
  public static final class JsonLines extends ObjectEmitterFactory {}

  /** The emitter {@code csv}. */
  @Plugin(name = "csv", summary = "Reads CSV objects.")
  public static final class Csv extends ObjectEmitterFactory {}

  /** The emitter {@code lines}. */
  @Plugin(name = "lines", summary = "Reads objects of text lines, such as logs.")
  public static final class Lines extends ObjectEmitterFactory {}

  /** The emitter {@code logfmt}. */
  @Plugin(name = "logfmt", summary = "Reads objects of key=value pairs.")
  public static final class Logfmt extends ObjectEmitterFactory {}

  /** The emitter {@code xlsx}. */
  @Plugin(name = "xlsx", summary = "Reads one sheet of each Excel workbook in a bucket.")
  public static final class Xlsx extends ObjectEmitterFactory {}

  /** The emitter {@code parquet}. */
  @Plugin(name = Format.PARQUET, summary = "Reads Parquet objects, with their own types.")
  public static final class Parquet extends ObjectEmitterFactory {}

  ObjectEmitterFactory() {}

  @Override
  public Class<ObjectList> metadata() {
    return ObjectList.class;
  }

  @Override
  public Emitter<ObjectList> create(Settings settings, EmitterContext context) {
    return new ObjectEmitter(
        (S3CoordinatorFactory.Settings) context.coordinatorSettings(), formatName(), context);
  }
}
