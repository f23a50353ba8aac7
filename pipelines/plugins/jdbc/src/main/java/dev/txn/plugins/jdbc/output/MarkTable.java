package dev.txn.plugins.jdbc.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import java.sql.SQLException;
import java.util.List;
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

  static final String NAME = "txn_marks";
  static final String COLUMNS = "format_version, pipeline_id, highest_txid, delivery, slot, filled";

  private static final int FORMAT = 1;
  private static final String WHERE_OWN_ROW = " where target = ? and pipeline = ?";

  private final JdbcConnection database;
  private final TableName table;
  private final String target;
  private final String pipeline;
  private final SchemaCache schema;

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

    private final transient MarkTable marks;

    FirstRefused(MarkTable marks, String message) {
      super(ErrorCode.TEMPORARY_FAILURE, message);
      this.marks = marks;
    }

    MarkTable marks() {
      return marks;
    }
  }

  MarkTable(JdbcConnection database, SchemaCache schema, TableName target, String pipeline) {
    this.schema = schema;
    this.database = database;
    this.table = target.sibling(NAME);
    this.target = target.name();
    this.pipeline = pipeline;
  }

  /** Returns the pipeline's row as it was last read. Call it outside a database transaction. */
  Optional<Entry> read() {
    return schema.markRowOf(target).map(this::entryOf);
  }

  Optional<Entry> readAfresh() {
    schema.forgetRows();
    return read();
  }

  /**
   * Throws if another pipeline has delivered to the target, whose rows a complete batch would
   * remove.
   */
  void requireSolePipeline() throws SQLException {
    for (List<String> other :
        database.query(
            "select pipeline from " + quotedName() + " where target = ? and pipeline <> ?",
            target,
            pipeline)) {
      throw new TxnException(
          ErrorCode.TABLE_MISMATCH,
          "a complete batch cannot replace the rows of "
              + table.sibling(target)
              + ", since the pipeline \""
              + other.get(0)
              + "\" writes to that table too",
          "give each pipeline a table of its own. If the other is gone for good, delete its row"
              + " from "
              + table);
    }
  }

  void create() {
    schema.createOwnTable(
        table,
        () ->
            List.of(
                "create table "
                    + quotedName()
                    + " (target varchar(150) not null, pipeline varchar(150) not null,"
                    + " format_version integer not null, slot integer not null, filled integer not"
                    + " null, pipeline_id varchar(36) not null, highest_txid bigint not null,"
                    + " delivery varchar(36) not null, primary key (target, pipeline), unique"
                    + " (target, slot))"
                    + database.tableOptions()));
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
              this, "the first mark in " + table + " was refused: " + database.reason(e));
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
    return entryOf(
            database
                .query(
                    "select " + COLUMNS + " from " + quotedName() + WHERE_OWN_ROW, target, pipeline)
                .get(0))
        .offset();
  }

  TxnException unexpectedMark() {
    return Mark.unexpected("in " + table);
  }

  private Entry entryOf(List<String> row) {
    Mark.requireKnownFormat("in " + table, Integer.parseInt(row.get(0)), FORMAT);
    try {
      return new Entry(
          new Mark(
              UUID.fromString(row.get(1)), Long.parseLong(row.get(2)), UUID.fromString(row.get(3))),
          Long.parseLong(row.get(4)) * SLOT_SIZE,
          row.get(5).equals("1"));
    } catch (IllegalArgumentException e) {
      throw new TxnException(
          ErrorCode.MARK_DAMAGED,
          "the mark in " + table + " is damaged",
          "restore it from a backup, or delete its row and run txn adopt",
          e);
    }
  }

  private String quotedName() {
    return table.toSql(database.dialect());
  }
}
