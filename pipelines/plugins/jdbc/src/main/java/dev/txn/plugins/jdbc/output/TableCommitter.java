package dev.txn.plugins.jdbc.output;

import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.ResultColumn;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * The base class of the appending and the merging committer. It writes a delivery's rows and mark
 * in one database transaction, and moves the mark by compare-and-set.
 */
abstract class TableCommitter implements MarkingCommitter {
  final JdbcConnection database;
  final TargetTable target;
  final MarkTable marks;
  private final CommitterContext context;

  /**
   * The part of a delivery that runs after the mark has moved. {@code offset} is what the pipeline
   * adds to its txids.
   */
  interface Change {
    void apply(long offset) throws SQLException, IOException;
  }

  TableCommitter(JdbcCommitterFactory.Settings settings, CommitterContext context) {
    this.context = context;
    database = new JdbcConnection(settings, context, true);
    target = new TargetTable(database, settings.table(), settings.keying());
    marks = new MarkTable(database, settings.table(), context.pipelineName());
  }

  /**
   * Only reads the mark, since the database itself commits or rolls back an interrupted delivery.
   */
  @Override
  public Optional<Mark> recoverMark() {
    return peekMark();
  }

  /**
   * Treats the mark as lost if its target table was dropped. Otherwise the next delivery would
   * silently start a new table.
   */
  @Override
  public Optional<Mark> peekMark() {
    return marks
        .read()
        .filter(entry -> !entry.isFilled() || target.describe().isPresent())
        .map(MarkTable.Entry::mark);
  }

  @Override
  public boolean hasLocalMark() {
    return database.isFile();
  }

  @Override
  public void probe(List<ResultColumn> given) {
    requireValidTarget();
    List<TableColumn> columns = target.describe().orElse(List.of());
    target.requireCompatible(given, columns);
    if (!given.isEmpty() && !columns.isEmpty()) {
      new ColumnFillingCheck(target, given, context::warn)
          .checkColumns(target.withDefinitions(columns));
    }
  }

  @Override
  public void close() {
    database.close();
  }

  /**
   * Creates the tables that a delivery needs, and returns the target's columns. A delivery without
   * rows does not create the target, so the list is empty if the target is missing.
   */
  List<TableColumn> prepareTables(Delivery delivery) {
    if (delivery.expected() == null) {
      requireValidTarget();
    }
    marks.create();
    Optional<List<TableColumn>> present = target.describe();
    if (present.isEmpty()) {
      if (delivery.expected() != null && recoverMark().isEmpty()) {
        throw marks.unexpectedMark();
      }
      forgetDroppedTarget();
    }
    return delivery.rows().count() == 0
        ? present.orElse(List.of())
        : target.createOrWiden(delivery.rows().columns(), present);
  }

  /**
   * Checks the target's name and schema. A pipeline that has already delivered may keep a table
   * name that the database truncates.
   */
  private void requireValidTarget() {
    if (database.dialect().nameProblem(target.name().name()).isPresent()
        && txidOffset().isEmpty()) {
      target.requireValidName(target.name().name(), "choose another name in \"table\"");
    }
    target.requireSchema();
  }

  /** Deletes txn's own records about a target table that was dropped. */
  void forgetDroppedTarget() {
    database.transaction(
        () -> {
          marks.deleteMarksOfDroppedTarget();
          return true;
        });
  }

  void deliver(Delivery delivery, Change change) {
    try {
      database.transaction(
          () -> {
            for (String statement : database.dialect().beginDelivery()) {
              database.execute(statement);
            }
            if (target.keying() != null) {
              marks.lockAll();
            }
            change.apply(marks.compareAndSet(delivery));
            return true;
          });
    } catch (MarkTable.FirstRefused e) {
      throw marks.read().isPresent() ? marks.unexpectedMark() : e;
    }
  }

  /** Returns what the pipeline adds to its txids; empty if it has never delivered to this table. */
  Optional<Long> txidOffset() {
    return marks.read().map(MarkTable.Entry::offset);
  }

  /** Returns the SQL condition that a column holds a txid of the pipeline with this offset. */
  static String slotCondition(String column, long offset) {
    return column + " > " + offset + " and " + column + " < " + (offset + MarkTable.SLOT_SIZE);
  }
}
