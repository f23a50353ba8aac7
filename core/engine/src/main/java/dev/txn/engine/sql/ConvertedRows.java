package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/**
 * Brings rows that a database has given back into the form in which they were staged, so that
 * digests compare.
 */
final class ConvertedRows {
  private ConvertedRows() {}

  /** {@code held} is CSV with at least these columns, or lacks those that are NULL. */
  static RowFile restore(RowFile held, List<ResultColumn> columns, Database database)
      throws SQLException {
    String source =
        "read_csv("
            + Sql.exactPath(held.path())
            + ", hive_partitioning = false, all_varchar = true, header = true, delim = ',', quote ="
            + " '\"', escape = '\"', new_line = '\\n"
            + "', allow_quoted_nulls = false, max_line_size = "
            + Math.min(Math.max(held.path().toFile().length(), 1 << 20), 1 << 26)
            + ")";
    List<SqlType.Field> present = database.describe(source);
    String typed =
        columns.stream()
            .map(
                column ->
                    valueOf(
                            column,
                            present.stream()
                                .anyMatch(field -> field.name().equalsIgnoreCase(column.name())))
                        + " as "
                        + Sql.name(column.name()))
            .collect(joining(", ", "(select ", " from " + source + ")"));
    Path file = held.path().resolveSibling("restored-" + held.path().getFileName());
    database.execute(
        new CopyStatement(database.describe(typed), Encoding.CSV, FileLayout.PLAIN)
            .of(typed, file));
    return new RowFile(file, Encoding.CSV);
  }

  private static String valueOf(ResultColumn column, boolean isPresent) {
    String text = isPresent ? Sql.name(column.name()) : "null::varchar";
    return switch (column.family()) {
      case "JSON", "ENUM" -> text;
      case "BLOB" -> "unhex(substr(" + text + ", 3))";
      default -> "cast(" + text + " as " + column.type() + ")";
    };
  }
}
