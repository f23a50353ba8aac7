package dev.txn.plugins.jdbc.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.sql.ForeignKeys;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Applies deliveries to several tables, and moves their marks, in one database transaction. */
final class GroupTransaction {
  private final JdbcConnection database;
  private final ForeignKeys foreignKeys;
  private final List<TableChange.Prepared> parentsFirst;
  private final List<String> tables;

  GroupTransaction(
      JdbcConnection database, ForeignKeys foreignKeys, List<TableChange.Prepared> deliveries) {
    this.database = database;
    this.foreignKeys = foreignKeys;
    parentsFirst = foreignKeys.parentsFirst(deliveries, GroupTransaction::tableOf);
    tables = parentsFirst.stream().map(GroupTransaction::tableOf).toList();
  }

  /**
   * Commits. Deferred constraints allow any order, but the commit that they fail does not say which
   * row is at fault. So the second try has each row checked as it is sent.
   */
  void commit() {
    Optional<String> defer = database.dialect().deferConstraints();
    if (defer.isPresent() && foreignKeys.existAmong(tables)) {
      try {
        tryWith(List.of(defer.get()));
        return;
      } catch (TxnException e) {
        if (e.code() != ErrorCode.SERVER_REFUSED) {
          throw e;
        }
      }
    }
    tryWith(List.of());
  }

  private void tryWith(List<String> setup) {
    try {
      database.transaction(
          () -> {
            database.executeAll(database.dialect().beginDelivery());
            database.executeAll(setup);
            apply();
            return true;
          });
    } catch (MarkTable.FirstRefused e) {
      throw e.marks().readAfresh().isPresent() ? e.marks().unexpectedMark() : e;
    }
  }

  private void apply() throws SQLException, IOException {
    List<Long> offsets = new ArrayList<>();
    for (TableChange.Prepared each : parentsFirst) {
      offsets.add(each.committer().moveMark(each.delivery()));
    }
    List<TableChange> changes = new ArrayList<>();
    List<Integer> forwards = IntStream.range(0, tables.size()).boxed().toList();
    List<Integer> backwards = forwards.stream().sorted(Comparator.reverseOrder()).toList();
    runPhase(
        forwards,
        i ->
            changes.add(
                parentsFirst
                    .get(i)
                    .start()
                    .begin(
                        offsets.get(i),
                        foreignKeys.roleOf(tables.get(i), tables.subList(i + 1, tables.size())))));
    runPhase(backwards, i -> changes.get(i).removeEarly());
    runPhase(forwards, i -> changes.get(i).write());
    runPhase(backwards, i -> changes.get(i).removeLate());
  }

  private interface Phase {
    void run(int table) throws SQLException, IOException;
  }

  /** Runs a phase for each table. A template's failure names the table, unless it does already. */
  private void runPhase(List<Integer> order, Phase phase) throws IOException {
    for (int i : order) {
      try {
        phase.run(i);
      } catch (SQLException e) {
        throw withTable(i, database.closeAndTranslate(e, false));
      } catch (TxnException e) {
        throw withTable(i, e);
      }
    }
  }

  private TxnException withTable(int index, TxnException e) {
    TargetTable target = parentsFirst.get(index).committer().target;
    return !target.followsStream() || e.code() == ErrorCode.TABLE_MISMATCH
        ? e
        : new TxnException(
            e.code(), e.fault(), "the table " + target.name() + ": " + e.getMessage(), e.hint(), e);
  }

  private static String tableOf(TableChange.Prepared delivery) {
    return delivery.committer().target.name().name();
  }
}
