package dev.txn.engine.rows;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.settings.ByteSize;
import dev.txn.engine.pipeline.Lookup;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Secrets;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Holds one version of a lookup file, decoded by the same exact rules as a batch.
 *
 * @param columns empty for a Parquet file, as is {@code chunks}
 */
@SuppressWarnings("ArrayRecordComponent") // The digest stands for the content.
public record LookupRows(Lookup lookup, byte[] content, List<Column> columns, List<Chunk> chunks) {
  /** The limit on a file's size, since every worker holds its lookups in memory. */
  private static final int MAX_FILE_BYTES = 64 << 20;

  /** Reads the file as it is now. */
  public static byte[] read(Lookup lookup) {
    try (InputStream in = Files.newInputStream(lookup.file())) {
      byte[] content = in.readNBytes(MAX_FILE_BYTES + 1);
      if (content.length > MAX_FILE_BYTES) {
        throw new TxnException(
            ErrorCode.LIMIT_EXCEEDED,
            lookup + ": " + lookup.label() + " is larger than " + new ByteSize(MAX_FILE_BYTES),
            "leave out the rows and columns that no query needs");
      } else if (content.length == 0) {
        // A join with an empty lookup would drop every record, and a failed export is the likeliest
        // cause.
        throw new TxnException(
            ErrorCode.BAD_LOOKUP,
            lookup + ": " + lookup.label() + " is empty",
            "if it is meant to have no rows, give it a header or a blank line");
      }
      return content;
    } catch (IOException e) {
      throw new TxnException(
          ErrorCode.BAD_LOOKUP,
          TxnException.of(Fault.PERMANENT, lookup.toString(), e).getMessage(),
          "put the file there, or correct \"path\"",
          e);
    }
  }

  /**
   * Decodes the content. Columns that are not declared are guessed from it, and a bad record is an
   * error.
   */
  public static LookupRows decode(Lookup lookup, byte[] content) {
    if (lookup.format() == null) {
      return new LookupRows(lookup, content, List.of(), List.of());
    }
    List<Column> columns = lookup.columns().declared();
    if (lookup.columns().mayAddColumns(columns)) {
      FieldObserver fields = new FieldObserver(columns, lookup.columns());
      decode(lookup, content, columns, fields);
      columns = fields.guesser().columns();
    }
    if (columns.isEmpty()) {
      throw new TxnException(
          ErrorCode.COLUMNS_NOT_GUESSED,
          lookup + ": " + lookup.label() + " has no record to guess columns from",
          "declare its \"columns\"");
    }
    return new LookupRows(
        lookup,
        content,
        columns,
        decode(lookup, content, columns, new FieldObserver(columns, lookup.columns())));
  }

  private static List<Chunk> decode(
      Lookup lookup, byte[] content, List<Column> columns, FieldObserver fields) {
    List<Chunk> chunks = new ArrayList<>();
    BitSet all = new BitSet();
    all.set(0, columns.size());
    ChunkWriter writer =
        new ChunkWriter(
            columns,
            columns,
            new DecodeOptions(lookup.columns(), MAX_FILE_BYTES, new Secrets(), null),
            fields,
            all,
            chunks::add,
            (source, line, reason, raw) -> {
              throw new TxnException(
                  ErrorCode.BAD_LOOKUP,
                  source + ":" + line + ": " + reason,
                  "correct the file, or declare the lookup's \"columns\"");
            });
    writer.startSource(lookup.label(), 0);
    try {
      requireNonNull(lookup.format()).decode(new ByteArrayInputStream(content), writer);
    } catch (IOException | TxnException e) {
      throw Failures.withPlace(lookup.toString(), Failures.classify(e, Fault.PERMANENT));
    }
    writer.flush();
    return chunks;
  }
}
