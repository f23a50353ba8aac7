package dev.txn.plugins.jdbc.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.output.Effect;
import dev.txn.api.output.Keying;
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
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads the rows of one delivery, inside the delivery's database transaction. Each staged file is
 * sent whole. If the table refuses a row, the file is sent again in batches, which are bisected to
 * find the refused rows.
 */
public final class RowLoader {
  private static final int MAX_BATCH_ROWS = 2000;
  private static final int MAX_BATCH_BYTES = 4 << 20;

  private final JdbcConnection database;
  private final List<ColumnConverter> converters;

  /** The staged field that each converter takes. */
  private final List<Integer> fields;

  private final boolean takesAllFields;
  private final @Nullable TableColumn txidColumn;
  private final String txid;

  /** Supplies one row on each call, and null after the last. */
  public interface Rows {
    StagedCsv.@Nullable Row next() throws IOException;
  }

  /** Writes rows to the target, using {@link #insert}. */
  public interface Application {
    void apply(Rows rows) throws SQLException, IOException;
  }

  /** Chooses rows by their {@link Effect.Op}. */
  public enum Selection {
    ALL,
    DELETES,
    ALL_BUT_DELETES
  }

  /** Creates a loader that writes {@code txid} to the column {@code _txid}, if the table has it. */
  public RowLoader(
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
    this.fields = IntStream.range(0, given.size()).boxed().toList();
    this.takesAllFields = true;
    this.txidColumn = TableColumn.find(TableColumn.TXID, columns).orElse(null);
    this.txid = Long.toString(txid);
  }

  private RowLoader(RowLoader whole) {
    database = whole.database;
    fields = whole.fields.stream().filter(field -> whole.converters.get(field).isKey).toList();
    converters = fields.stream().map(whole.converters::get).toList();
    takesAllFields = false;
    txidColumn = null;
    txid = whole.txid;
  }

  /** Returns a loader of the key columns alone. */
  public RowLoader keysOnly() {
    return new RowLoader(this);
  }

  public List<ColumnConverter> converters() {
    return converters;
  }

  /** Returns the table's columns that this loader fills, in order. */
  public List<TableColumn> columns() {
    return Stream.concat(
            converters.stream().map(converter -> converter.column), Stream.ofNullable(txidColumn))
        .toList();
  }

  /** Writes each selected row that the table accepts, and passes on those that it refuses. */
  public void load(
      StagedRows staged,
      Selection selection,
      Application application,
      Consumer<Bisector.Refused<StagedCsv.Row>> onRefused)
      throws SQLException, IOException {
    boolean hasOps = staged.effect().hasOps();
    for (RowFile file : staged.files()) {
      try (StagedCsv all = new StagedCsv(file.path())) {
        if (Bisector.attempt(database, () -> application.apply(select(all, selection, hasOps)))
            == null) {
          continue;
        }
      }
      try (StagedCsv all = new StagedCsv(file.path())) {
        Rows rows = select(all, selection, hasOps);
        for (List<StagedCsv.Row> some = nextBatch(rows); !some.isEmpty(); some = nextBatch(rows)) {
          bisector(database, application).apply(some, onRefused);
        }
      }
    }
  }

  /** Supplies the rows of a list. */
  public static Rows rowsOf(List<StagedCsv.Row> rows) {
    return new ArrayDeque<>(rows)::poll;
  }

  static Bisector<StagedCsv.Row> bisector(JdbcConnection database, Application application) {
    return new Bisector<>(database, rows -> application.apply(rowsOf(rows)));
  }

  private static Rows select(StagedCsv all, Selection selection, boolean hasOps) {
    String delete = Effect.Op.DELETE.toString();
    return () -> {
      StagedCsv.Row row = all.next();
      while (row != null
          && selection != Selection.ALL
          && (hasOps && row.endsWithField(delete)) != (selection == Selection.DELETES)) {
        row = all.next();
      }
      return row;
    };
  }

  /** Inserts the rows into a table, which is given as SQL and has this loader's columns. */
  public void insert(String table, Rows rows) throws SQLException, IOException {
    List<String> names =
        columns().stream().map(column -> database.dialect().quote(column.name())).toList();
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
        takesAllFields
            && converters.stream().allMatch(ColumnConverter::isPassThrough)
            && columns().size() > 1;
    byte[] end = (txidColumn == null ? "\n" : "," + txid + "\n").getBytes(UTF_8);
    for (StagedCsv.Row row = rows.next(); row != null; row = rows.next()) {
      out.write(isDirect ? row.raw() : StagedCsv.encodeRecord(convertRow(row)));
      out.write(end);
    }
  }

  private List<@Nullable String> convertRow(StagedCsv.Row row) throws SQLException {
    List<@Nullable String> staged = row.fields();
    List<@Nullable String> values = new ArrayList<>(converters.size());
    for (int i = 0; i < converters.size(); i++) {
      values.add(converters.get(i).convert(staged.get(fields.get(i))));
    }
    return values;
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
