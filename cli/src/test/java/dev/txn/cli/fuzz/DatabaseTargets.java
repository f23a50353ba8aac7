package dev.txn.cli.fuzz;

import dev.txn.api.output.ResultColumn;
import dev.txn.plugins.jdbc.types.PostgresTypes;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TableColumn.Kind;
import dev.txn.plugins.jdbc.window.CursorColumn;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The targets of {@link FuzzTargets} that read a value for a database, or from one. */
final class DatabaseTargets {
  static final List<String> SEEDS =
      List.of(
          "-12.50e1",
          "1e-999999999",
          "1e999999999",
          "2026-01-31 08:00:00.5+01",
          "[[1,null],[2,3]]",
          "{\"1\",NULL}",
          "\\x00");

  private static final List<TableColumn> COLUMNS =
      List.of(
          new TableColumn("a", Kind.INTEGER, 0, 0, true, "int4"),
          new TableColumn("a", Kind.DECIMAL, 9, 2, true, "numeric"),
          new TableColumn("a", Kind.FLOAT, 4, -1, true, "float4"),
          new TableColumn("a", Kind.BINARY, 0, -1, true, "bytea"),
          new TableColumn("a", Kind.DATE, 0, 0, true, "date"),
          new TableColumn("a", Kind.TIMESTAMPTZ, 0, 3, true, "timestamptz"),
          new TableColumn("a", Kind.TEXT, 0, 0, true, "time"),
          new TableColumn("a", Kind.TEXT, 0, -1, true, "money"),
          new TableColumn("a", Kind.ARRAY, 9, 2, true, "_numeric"));

  private DatabaseTargets() {}

  /** Gives the text to a column of each kind, and returns whether any takes it. */
  static boolean convert(String text) throws Throwable {
    boolean isTaken = false;
    for (TableColumn column : COLUMNS) {
      Object converter =
          FuzzTargets.call(
              "plugins.jdbc.load.ColumnConverter",
              "",
              new ResultColumn("a", "VARCHAR"),
              column,
              null,
              new PostgresTypes(true));
      try {
        isTaken |= FuzzTargets.callOn(converter, "convert", text) != null;
      } catch (SQLException refusal) {
        // The next column may take it.
      }
    }
    return isTaken;
  }

  /** SQLite lets a cursor column hold any text. */
  static boolean cursor(String text) throws Throwable {
    FuzzTargets.callOn(FuzzTargets.withoutConstructor(CursorColumn.class), "parse", text);
    return ((Optional<?>) FuzzTargets.call("plugins.jdbc.source.CursorValue", "of", text))
        .isPresent();
  }
}
