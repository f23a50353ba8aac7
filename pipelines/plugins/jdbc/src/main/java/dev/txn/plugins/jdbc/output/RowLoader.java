package dev.txn.plugins.jdbc.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.output.Keying;
import dev.txn.api.output.Refusals;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.PostgresDialect;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads the rows of one delivery, inside the delivery's database transaction. Each staged file is
 * sent whole. If the table refuses a row, the file is sent again in batches, which are bisected to
 * find the refused rows.
 */
final class RowLoader {
  private static final int MAX_BATCH_ROWS = 2000;
  private static final int MAX_BATCH_BYTES = 4 << 20;

  private final JdbcConnection database;
  private final List<ColumnConverter> converters;
  private final @Nullable TableColumn txidColumn;
  private final String txid;

  /** Supplies one row on each call, and null after the last. */
  interface Rows {
    StagedCsv.@Nullable Row next() throws IOException;
  }

  /** Writes rows to the target, using {@link #insert}. */
  interface Application {
    void apply(Rows rows) throws SQLException, IOException;
  }

  /** Creates a loader that writes {@code txid} to the column {@code _txid}, if the table has it. */
  RowLoader(
      JdbcConnection database,
      List<ResultColumn> given,
      List<TableColumn> columns,
      @Nullable Keying keying,
      long txid) {
    this.database = database;
    this.converters =
        given.stream()
            .map(
                column ->
                    new ColumnConverter(
                        column,
                        TableColumn.find(column.name(), columns).orElseThrow(),
                        keying,
                        database.types()))
            .toList();
    this.txidColumn = TableColumn.find(TargetTable.TXID, columns).orElse(null);
    this.txid = Long.toString(txid);
  }

  List<ColumnConverter> converters() {
    return converters;
  }

  /** Returns the table's columns that this loader fills, in order. */
  List<TableColumn> columns() {
    return Stream.concat(
            converters.stream().map(converter -> converter.column), Stream.ofNullable(txidColumn))
        .toList();
  }

  /** Writes every row that the table accepts, and reports the refused rows to the engine. */
  void load(StagedRows staged, Application application) throws SQLException, IOException {
    Refusals refusals = staged.refusals();
    for (RowFile file : staged.files()) {
      try (StagedCsv all = new StagedCsv(file.path())) {
        if (tryWrite(application, all::next) == null) {
          continue;
        }
      }
      try (StagedCsv all = new StagedCsv(file.path())) {
        for (List<StagedCsv.Row> some = nextBatch(all::next);
            !some.isEmpty();
            some = nextBatch(all::next)) {
          bisect(some, application, refusals);
        }
      }
    }
    refusals.keep();
  }

  /** Inserts the rows into a table. {@code table} and the column {@code names} are quoted SQL. */
  void insert(String table, List<String> names, Rows rows) throws SQLException, IOException {
    if (database.dialect() instanceof PostgresDialect postgres) {
      postgres.copy(database, table, String.join(", ", names), out -> writeCsv(rows, out));
      return;
    }
    List<TableColumn> columns = columns();
    try (PreparedStatement statement =
        database
            .connection()
            .prepareStatement(
                "insert into "
                    + table
                    + " ("
                    + String.join(", ", names)
                    + ") values ("
                    + String.join(", ", Collections.nCopies(names.size(), "?"))
                    + ")")) {
      for (List<StagedCsv.Row> some = nextBatch(rows); !some.isEmpty(); some = nextBatch(rows)) {
        for (StagedCsv.Row row : some) {
          List<@Nullable String> values = convertRow(row);
          for (int i = 0; i < columns.size(); i++) {
            database
                .types()
                .bind(statement, i + 1, i < values.size() ? values.get(i) : txid, columns.get(i));
          }
          statement.addBatch();
        }
        statement.executeBatch();
      }
    }
  }

  private void writeCsv(Rows rows, OutputStream out) throws IOException, SQLException {
    // A line that holds only \. would end the COPY, so the value of a single column is always
    // quoted.
    boolean isDirect =
        converters.stream().allMatch(ColumnConverter::isPassThrough) && columns().size() > 1;
    byte[] end = (txidColumn == null ? "\n" : "," + txid + "\n").getBytes(UTF_8);
    for (StagedCsv.Row row = rows.next(); row != null; row = rows.next()) {
      out.write(isDirect ? row.raw() : StagedCsv.encodeRecord(convertRow(row)));
      out.write(end);
    }
  }

  private List<@Nullable String> convertRow(StagedCsv.Row row) throws SQLException {
    List<@Nullable String> values = row.fields();
    for (int i = 0; i < values.size(); i++) {
      values.set(i, converters.get(i).convert(values.get(i)));
    }
    return values;
  }

  private void bisect(List<StagedCsv.Row> rows, Application application, Refusals refusals)
      throws SQLException, IOException {
    Deque<StagedCsv.Row> left = new ArrayDeque<>(rows);
    SQLException refusal = tryWrite(application, left::poll);
    if (refusal != null && rows.size() == 1) {
      refusals.add(rows.get(0).number(), database.reason(refusal), rows.get(0).raw());
    } else if (refusal != null) {
      bisect(rows.subList(0, rows.size() / 2), application, refusals);
      bisect(rows.subList(rows.size() / 2, rows.size()), application, refusals);
    }
  }

  /**
   * Writes all the rows under a savepoint, and returns null. If the table refuses a row, rolls back
   * to the savepoint and returns the refusal. Any other failure is thrown.
   */
  private @Nullable SQLException tryWrite(Application application, Rows rows)
      throws SQLException, IOException {
    Savepoint before = database.connection().setSavepoint();
    SQLException refusal = null;
    try {
      application.apply(rows);
    } catch (SQLException e) {
      if (!database.dialect().refusesRow(e)) {
        throw e;
      }
      database.connection().rollback(before);
      refusal = e;
    }
    // An unknown driver may be unable to release a savepoint. Unreleased savepoints only cost
    // memory until the commit.
    if (database.dialect().canMerge()) {
      database.connection().releaseSavepoint(before);
    }
    return refusal;
  }

  private static List<StagedCsv.Row> nextBatch(Rows rows) throws IOException {
    List<StagedCsv.Row> some = new ArrayList<>();
    for (long bytes = 0; some.size() < MAX_BATCH_ROWS && bytes < MAX_BATCH_BYTES; ) {
      StagedCsv.Row row = rows.next();
      if (row == null) {
        break;
      }
      some.add(row);
      bytes += row.raw().length;
    }
    return some;
  }
}
