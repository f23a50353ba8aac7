package dev.txn.plugins.jdbc.tables;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import dev.txn.plugins.jdbc.window.ChangedRows;
import dev.txn.plugins.jdbc.window.RowOrder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of a transaction over {@code tables}. It is planned empty, and the emitter fills in
 * what it has read. The log keeps it forever, so it leaves out the tables that had nothing new.
 *
 * @param tables what was read, by stream
 */
public record TablesRead(Map<String, Part> tables) {
  public static final TablesRead NOTHING = new TablesRead(Map.of());

  /**
   * What a transaction read of one table. A part with no rows at all only announces the columns.
   *
   * @param all the kind of the batch that holds all the table's rows, if there was one
   * @param changes the new rows in the part of the table that was loaded before
   * @param piece the piece of the first load
   * @param types as in {@link TableQuery}
   */
  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  public record Part(
      StreamBatch.@Nullable Kind all,
      @Nullable String cursor,
      @Nullable ChangedRows changes,
      @Nullable Piece piece,
      @Nullable Map<String, String> types) {}

  /** A range of positions in the table's {@link RowOrder}. */
  public record Piece(List<String> from, List<String> before) {}
}
