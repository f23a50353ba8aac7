package dev.txn.plugins.jdbc.tables;

import dev.txn.api.settings.Doc;
import dev.txn.plugins.jdbc.sql.ConnectionSettings;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's settings for {@code tables}.
 *
 * @param cursor the cursor of each table that has such a column
 */
public record TablesOptions(
    ConnectionSettings login,
    List<String> tables,
    @Nullable String cursor,
    int batchRows,
    Duration late,
    @Nullable ZoneId zone,
    boolean zeroDatesAsNull) {
  /** What {@code streams.NAME} can set for one table. */
  public record TableSettings(
      @Doc("The column that is higher in new and changed rows of this table.")
          @Nullable String cursor,
      @Doc("This table's `late`.") @Nullable Duration late,
      @Doc("This table's `zone`.") @Nullable ZoneId zone) {}

  /** Says how to leave a table out, to end a hint. */
  public static String howToLeaveOut(String table) {
    return "add \"!" + table + "\" to \"tables\"";
  }
}
