package dev.txn.plugins.jdbc.load;

import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Applies items to a database under savepoints, and halves a refused list until it has found the
 * single items that are refused.
 */
public record Bisector<T>(JdbcConnection database, Application<T> application) {
  /** Applies some items. */
  public interface Application<T> {
    void apply(List<T> items) throws SQLException, IOException;
  }

  /** Runs statements. */
  public interface Statements {
    void run() throws SQLException, IOException;
  }

  /** An item, and the error with which the database refused it. */
  public record Refused<T>(T item, SQLException cause) {}

  /**
   * Runs the statements under a savepoint, and returns null. If the table refuses a row, rolls back
   * to the savepoint and returns the refusal. Any other failure is thrown.
   */
  public static @Nullable SQLException attempt(JdbcConnection database, Statements statements)
      throws SQLException, IOException {
    Savepoint before = database.connection().setSavepoint();
    SQLException refusal = null;
    try {
      statements.run();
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

  /** Applies the items that the database takes, and passes on the others, in order. */
  public void apply(List<T> items, Consumer<Refused<T>> onRefused)
      throws SQLException, IOException {
    SQLException refusal = attempt(database, () -> application.apply(items));
    if (refusal != null && items.size() == 1) {
      onRefused.accept(new Refused<>(items.get(0), refusal));
    } else if (refusal != null) {
      apply(items.subList(0, items.size() / 2), onRefused);
      apply(items.subList(items.size() / 2, items.size()), onRefused);
    }
  }

  /**
   * Tries refused items again for as long as that gets any of them in, since one may have waited
   * for another. Returns those that are left. Each round goes the other way, so that a chain of
   * items that each wait for the next takes one round.
   */
  public List<Refused<T>> retry(List<Refused<T>> refused) throws SQLException, IOException {
    List<Refused<T>> left = refused;
    for (int before = Integer.MAX_VALUE; !left.isEmpty() && left.size() < before; ) {
      before = left.size();
      List<T> items = new ArrayList<>(left.stream().map(Refused::item).toList());
      Collections.reverse(items);
      left = new ArrayList<>();
      apply(items, left::add);
    }
    return left;
  }
}
