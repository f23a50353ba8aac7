package dev.txn.plugins.jdbc.load;

import static java.util.stream.Collectors.joining;

import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Streams the rows of a table into a CSV file, with every value exact. */
public final class CsvExport {
  private CsvExport() {}

  /**
   * Writes a header and the rows, and returns whether there was any row.
   *
   * @param source the SQL that follows FROM
   */
  public static boolean write(
      JdbcConnection database, String source, List<TableColumn> columns, Path file)
      throws SQLException, IOException {
    String query =
        columns.stream()
            .map(
                column ->
                    database
                        .types()
                        .selectExpression(database.dialect().quote(column.name()), column))
            .collect(joining(", ", "select ", " from " + source));
    boolean hasRows = false;
    try (PreparedStatement statement = database.prepare(query);
        ResultSet rows = statement.executeQuery();
        OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
      List<@Nullable String> values =
          new ArrayList<>(columns.stream().map(TableColumn::name).toList());
      out.write(StagedCsv.encodeRecord(values));
      out.write('\n');
      while (rows.next()) {
        for (int i = 0; i < columns.size(); i++) {
          values.set(i, database.types().read(rows, i + 1, columns.get(i)));
        }
        out.write(StagedCsv.encodeRecord(values));
        out.write('\n');
        hasRows = true;
      }
    }
    return hasRows;
  }
}
