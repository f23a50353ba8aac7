package dev.txn.api.source;

import dev.txn.api.rows.Column;
import java.util.List;

/**
 * Describes the part of a batch that belongs to one stream.
 *
 * @param name the stream's name, which may be any text. It is empty only for the {@link
 *     Kind#RESYNC} of a pipeline that has no named streams
 * @param key the columns that tell the stream's rows apart, as far as the source knows; otherwise
 *     empty
 * @param fields the stream's columns as the source declares them now; empty if they are to be
 *     guessed
 * @param isChanges whether each row is a change, which its column {@code _op} calls {@code insert},
 *     {@code update}, {@code delete} or {@code truncate}. A batch that has a truncate is {@link
 *     Kind#COMPLETE}
 * @param hasUniqueKeys whether the source promises that no key is NULL or comes twice in the batch.
 *     The engine then need not merge its rows
 */
public record StreamBatch(
    String name,
    Kind kind,
    List<String> key,
    List<Column> fields,
    boolean isChanges,
    boolean hasUniqueKeys) {
  /** Which of the stream's rows a batch holds. */
  public enum Kind {
    /** The rows that are new or changed since the stream's last batch. */
    NEW,
    /** All the rows that the stream has now. */
    COMPLETE,
    /**
     * All the rows that the stream has now, for keyed outputs and those that set {@code
     * on_complete: replace}. The emitter gives the stream's {@link #NEW} rows as well, from the
     * same view of the source, and the other outputs get those.
     */
    RESYNC
  }

  /** Copies the lists. */
  public StreamBatch {
    key = List.copyOf(key);
    fields = List.copyOf(fields);
  }

  /** A batch whose keys may repeat. */
  public StreamBatch(
      String name, Kind kind, List<String> key, List<Column> fields, boolean isChanges) {
    this(name, kind, key, fields, isChanges, false);
  }

  /** A batch of plain rows. */
  public StreamBatch(String name, Kind kind, List<String> key, List<Column> fields) {
    this(name, kind, key, fields, false);
  }

  /**
   * New rows of a stream that has no key, and whose columns are declared by the user or guessed.
   */
  public static StreamBatch of(String name) {
    return new StreamBatch(name, Kind.NEW, List.of(), List.of());
  }
}
