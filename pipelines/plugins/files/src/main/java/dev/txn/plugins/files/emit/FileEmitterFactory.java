package dev.txn.plugins.files.emit;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.plugins.files.drop.DropEmitterFactory;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.GlobSettings;

/** Creates the emitters that read files and logs, one for each format. */
public abstract class FileEmitterFactory extends DropEmitterFactory<FileSlices> {

  /** The emitter {@code jsonl}. */
  @Plugin(name = "jsonl", summary = "Reads files of JSON Lines.")
  public static final class JsonLines extends FileEmitterFactory {}

  /** The emitter {@code csv}. */
  @Plugin(name = "csv", summary = "Reads CSV files.")
  public static final class Csv extends FileEmitterFactory {}

  /** The emitter {@code lines}. */
  @Plugin(name = "lines", summary = "Reads files of text lines, such as logs.")
  public static final class Lines extends FileEmitterFactory {}

  /** The emitter {@code logfmt}. */
  @Plugin(name = "logfmt", summary = "Reads logs of key=value pairs.")
  public static final class Logfmt extends FileEmitterFactory {}

  /** The emitter {@code xlsx}. */
  @Plugin(name = "xlsx", summary = "Reads one sheet of each Excel workbook.")
  public static final class Xlsx extends FileEmitterFactory {}

  /** The emitter {@code parquet}. */
  @Plugin(name = Format.PARQUET, summary = "Reads Parquet files, with their own types.")
  public static final class Parquet extends FileEmitterFactory {}

  FileEmitterFactory() {}

  @Override
  public Class<FileSlices> metadata() {
    return FileSlices.class;
  }

  @Override
  public Emitter<FileSlices> create(Settings settings, EmitterContext context) {
    return new FileEmitter((GlobSettings) context.coordinatorSettings(), formatName(), context);
  }
}
