package dev.txn.plugins.jdbc.load;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Refusals;
import dev.txn.plugins.jdbc.sql.ForeignKeys;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import dev.txn.plugins.jdbc.types.ColumnFit;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Decides what becomes of each row that a table refuses in one try at a delivery. A row that may be
 * waiting for another row is tried again. A refusal that is the table's fault stops the run. Only
 * the rest are bad records.
 */
public final class RefusalTriage {
  private static final long MAX_WAITING_BYTES = 32 << 20;

  private final JdbcConnection database;
  private final TableName table;
  private final ForeignKeys.Role role;
  private final boolean isKeyed;
  private final List<ColumnFit> narrowColumns;
  private final Refusals refusals;
  private List<Bisector.Refused<StagedCsv.Row>> waiting = new ArrayList<>();
  private long waitingBytes;

  /**
   * Starts a list of refusals. A value that one of the {@code narrowColumns} refuses stops the run.
   */
  public RefusalTriage(
      JdbcConnection database,
      TableName table,
      ForeignKeys.Role role,
      boolean isKeyed,
      List<ColumnFit> narrowColumns,
      Refusals refusals) {
    this.database = database;
    this.table = table;
    this.role = role;
    this.isKeyed = isKeyed;
    this.narrowColumns = narrowColumns;
    this.refusals = refusals;
  }

  public void add(Bisector.Refused<StagedCsv.Row> refused) {
    SQLException cause = refused.cause();
    boolean mayWait =
        (isKeyed && database.dialect().violatesUniqueIndex(cause))
            || (role.refersToItself() && database.dialect().violatesForeignKey(cause));
    if (!mayWait) {
      reject(refused);
      return;
    }
    waiting.add(refused);
    waitingBytes += refused.item().raw().length;
    if (waiting.size() > RowOrderSearch.MAX_WAITING_ROWS || waitingBytes > MAX_WAITING_BYTES) {
      throw noOrder(database, table, cause);
    }
  }

  /** Tries the waiting rows again, and returns those that a unique index still refuses. */
  public List<Bisector.Refused<StagedCsv.Row>> retryWaiting(RowLoader.Application application)
      throws SQLException, IOException {
    waiting = RowLoader.bisector(database, application).retry(waiting);
    return waiting.stream()
        .filter(each -> database.dialect().violatesUniqueIndex(each.cause()))
        .toList();
  }

  /** Makes bad records of the rows that still wait, and stores all the bad records. */
  public void finish() {
    waiting.stream()
        .sorted(Comparator.comparingLong(each -> each.item().number()))
        .forEach(this::reject);
    refusals.keep();
  }

  /** Returns the failure for rows that are sound together, but that the table takes in no order. */
  public static TxnException noOrder(JdbcConnection database, TableName table, SQLException cause) {
    return new TxnException(
        ErrorCode.TABLE_MISMATCH,
        "txn found no order in which the table "
            + table
            + " takes these changes, as happens when two rows swap a unique value or refer to each"
            + " other: "
            + database.reason(cause),
        "drop that constraint, or make it DEFERRABLE in PostgreSQL, and run the same command"
            + " again");
  }

  private void reject(Bisector.Refused<StagedCsv.Row> refused) {
    SQLException cause = refused.cause();
    if (role.refersToLaterTable() && database.dialect().violatesForeignKey(cause)) {
      throw noOrder(database, table, cause);
    }
    for (ColumnFit fit : narrowColumns) {
      if (isAboutValueOf(fit.held(), cause)) {
        throw new TxnException(
            ErrorCode.TABLE_MISMATCH,
            "the column \""
                + fit.held().name()
                + "\" of "
                + table
                + " is "
                + fit.held().typeName()
                + ", and cannot take what is now "
                + fit.given().type().toLowerCase(Locale.ROOT)
                + ": "
                + database.reason(cause),
            "alter the column to a type that holds both the old and the new values, or cast it in"
                + " \"sql\", and run the same command again");
      }
    }
    refusals.add(refused.item().number(), database.reason(cause), refused.item().raw());
  }

  /**
   * Drivers give the column only in the text of the error. MariaDB warns of a cut value as 01000.
   */
  private static boolean isAboutValueOf(TableColumn column, SQLException cause) {
    return String.valueOf(cause.getSQLState()).matches("22...|01000|HY000")
        && Pattern.compile("(column |[\"'`])" + Pattern.quote(column.name()) + "[\"'`:]")
            .matcher(String.valueOf(cause.getMessage()))
            .find();
  }
}
