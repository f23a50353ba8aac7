package dev.txn.plugins.jdbc.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import java.sql.SQLException;
import java.util.Optional;
import java.util.UUID;

/**
 * Reads and moves a pipeline's mark in the table {@code txn_marks}. That table is in the target
 * table's schema, and has one row for each pair of pipeline and target.
 */
final class MarkTable {
  /**
   * The number of txids in one slot. Pipelines that share a target keep their txids apart by adding
   * an offset, which is the pipeline's slot number times this size.
   */
  static final long SLOT_SIZE = 1_000_000_000_000L;

  private static final int FORMAT = 1;
  private static final String WHERE_OWN_ROW = " where target = ? and pipeline = ?";

  private final JdbcConnection database;
  private final TableName table;
  private final String target;
  private final String pipeline;
  private boolean exists;

  /**
   * One pipeline's row in the mark table.
   *
   * @param offset what the pipeline adds to its txids in the target
   * @param isFilled whether the pipeline has ever delivered rows, in which case the target must
   *     exist
   */
  record Entry(Mark mark, long offset, boolean isFilled) {}

  /**
   * Thrown when the insert of a pipeline's first mark is refused. Either the pipeline has a mark
   * after all, or another pipeline has just taken the slot. Reading the mark tells which.
   */
  static final class FirstRefused extends TxnException {
    private static final long serialVersionUID = 1;

    FirstRefused(String message) {
      super(ErrorCode.TEMPORARY_FAILURE, message);
    }
  }

  MarkTable(JdbcConnection database, TableName target, String pipeline) {
    this.database = database;
    this.table = target.sibling("txn_marks");
    this.target = target.name();
    this.pipeline = pipeline;
  }

  /** Reads the pipeline's row in a database transaction of its own, and creates nothing. */
  Optional<Entry> read() {
    exists = !database.isMissingFile() && (exists || database.describe(table).isPresent());
    return exists ? database.transaction(this::queryEntry) : Optional.empty();
  }

  void create() {
    if (!exists) {
      TargetTable.createIfMissing(
          database,
          table,
          "create table "
              + quotedName()
              + " (target varchar(150) not null, pipeline varchar(150) not null, format_version"
              + " integer not null, slot integer not null, filled integer not null, pipeline_id"
              + " varchar(36) not null, highest_txid bigint not null, delivery varchar(36) not"
              + " null, primary key (target, pipeline), unique (target, slot))"
              + database.tableOptions());
      exists = true;
    }
  }

  /** Deletes the mark of every pipeline that had rows in the target, which has been dropped. */
  void deleteMarksOfDroppedTarget() throws SQLException {
    database.execute("delete from " + quotedName() + " where target = ? and filled = 1", target);
  }

  /**
   * Locks all of the target's marks. This waits for the deliveries of other pipelines, and blocks
   * new deliveries.
   */
  void lockAll() throws SQLException {
    database.execute("update " + quotedName() + " set slot = slot where target = ?", target);
  }

  /**
   * Moves the mark, and returns the pipeline's txid offset. A delivery does this before it writes
   * rows: the row lock makes a retry wait for a commit that is still in flight, and then find that
   * the mark has moved.
   */
  long compareAndSet(Delivery delivery) throws SQLException {
    Mark mark = delivery.mark();
    Mark expected = delivery.expected();
    int fills = delivery.rows().count() > 0 ? 1 : 0;
    if (expected == null) {
      try {
        database.execute(
            "insert into "
                + quotedName()
                + " (target, pipeline, format_version, slot, filled, pipeline_id, highest_txid,"
                + " delivery) select ?, ?, "
                + FORMAT
                + ", coalesce(max(slot) + 1, 0), "
                + fills
                + ", ?, ?, ? from "
                + quotedName()
                + " where target = ?",
            target,
            pipeline,
            mark.pipeline().toString(),
            mark.highestTxid(),
            mark.delivery().toString(),
            target);
      } catch (SQLException e) {
        if (database.dialect().refusesRow(e)) {
          throw new FirstRefused(
              "the first mark in " + table + " was refused: " + database.reason(e));
        }
        throw e;
      }
    } else if (database.execute(
            "update "
                + quotedName()
                + " set pipeline_id = ?, highest_txid = ?, delivery = ?"
                + (fills == 1 ? ", filled = 1" : "")
                + WHERE_OWN_ROW
                + " and delivery = ?",
            mark.pipeline().toString(),
            mark.highestTxid(),
            mark.delivery().toString(),
            target,
            pipeline,
            expected.delivery().toString())
        != 1) {
      throw unexpectedMark();
    }
    return queryEntry().orElseThrow().offset();
  }

  TxnException unexpectedMark() {
    return Mark.unexpected("in " + table);
  }

  private Optional<Entry> queryEntry() throws SQLException {
    return database
        .query(
            "select format_version, pipeline_id, highest_txid, delivery, slot, filled from "
                + quotedName()
                + WHERE_OWN_ROW,
            target,
            pipeline)
        .stream()
        .findFirst()
        .map(
            row -> {
              Mark.requireKnownFormat("in " + table, Integer.parseInt(row.get(0)), FORMAT);
              try {
                return new Entry(
                    new Mark(
                        UUID.fromString(row.get(1)),
                        Long.parseLong(row.get(2)),
                        UUID.fromString(row.get(3))),
                    Long.parseLong(row.get(4)) * SLOT_SIZE,
                    row.get(5).equals("1"));
              } catch (IllegalArgumentException e) {
                throw new TxnException(
                    ErrorCode.MARK_DAMAGED,
                    "the mark in " + table + " is damaged",
                    "restore it from a backup, or delete its row and run txn adopt",
                    e);
              }
            });
  }

  private String quotedName() {
    return table.toSql(database.dialect());
  }
}
