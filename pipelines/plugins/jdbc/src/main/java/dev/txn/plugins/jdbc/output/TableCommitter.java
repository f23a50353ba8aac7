package dev.txn.plugins.jdbc.output;

import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.ResultColumn;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableColumn;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * What both kinds of table have in common: rows and mark go in one database transaction, by
 * compare-and-set.
 */
abstract class TableCommitter implements MarkingCommitter {
  final JdbcConnection database;
  final TargetTable target;
  final MarkTable marks;
  private final CommitterContext context;

  /**
   * The rest of a delivery, once the mark is moved. {@code offset} is what the pipeline adds to its
   * txids.
   */
  interface Change {
    void make(long offset) throws SQLException, IOException;
  }

  TableCommitter(JdbcCommitterFactory.Settings settings, CommitterContext context) {
    this.context = context;
    database = new JdbcConnection(settings, context, true);
    target = new TargetTable(database, settings.table(), settings.keying());
    marks = new MarkTable(database, settings.table(), context.pipelineName());
  }

  /**
   * The database completes or rolls back a delivery by itself, so there is only the mark to read.
   */
  @Override
  public Optional<Mark> recoverMark() {
    return peekMark();
  }

  /**
   * A mark whose table was dropped counts as lost, or the next delivery would start a new table
   * unnoticed.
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
    target.requireFit(given, columns);
    if (!given.isEmpty() && !columns.isEmpty()) {
      new ColumnProbe(target, given, context::warn).examine(target.withDefinitions(columns));
    }
  }

  @Override
  public void close() {
    database.close();
  }

  /**
   * Makes the tables that a delivery needs, and returns the target's columns; none if it has no
   * need to exist.
   */
  List<TableColumn> makeReady(Delivery delivery) {
    if (delivery.expected() == null) {
      requireValidTarget();
    }
    marks.create();
    Optional<List<TableColumn>> present = target.describe();
    if (present.isEmpty()) {
      if (delivery.expected() != null && recoverMark().isEmpty()) {
        throw marks.movedOn();
      }
      startAfresh();
    }
    return delivery.rows().count() == 0
        ? present.orElse(List.of())
        : target.fit(delivery.rows().columns(), present);
  }

  /** A pipeline that has delivered goes on, even under a name that the database cuts. */
  private void requireValidTarget() {
    if (database.dialect().objectionToName(target.name().name()).isPresent()
        && offset().isEmpty()) {
      target.requireValid(target.name().name(), "choose another name in \"table\"");
    }
    target.requireSchema();
  }

  /** Erases what is left of a table that was dropped. */
  void startAfresh() {
    database.transaction(
        () -> {
          marks.forgetFilled();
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
            change.make(marks.compareAndSet(delivery));
            return true;
          });
    } catch (MarkTable.FirstRefused e) {
      throw marks.read().isPresent() ? marks.movedOn() : e;
    }
  }

  /** The pipeline's offset; empty if it has never delivered here. */
  Optional<Long> offset() {
    return marks.read().map(MarkTable.Entry::offset);
  }

  /** The condition that a column has one of the txids from this offset. */
  static String isWithin(String column, long offset) {
    return column + " > " + offset + " and " + column + " < " + (offset + MarkTable.SLOT);
  }
}
