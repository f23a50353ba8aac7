package dev.txn.plugins.jdbc.output;

import dev.txn.plugins.jdbc.sql.ForeignKeys;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what has been read of one schema, so that hundreds of tables that do not change cost a
 * few queries in all.
 */
final class SchemaCache {
  private final JdbcConnection database;
  private final @Nullable String schema;
  private final String pipeline;
  private final boolean isShared;

  /** Those of txn's own tables that are known to exist. */
  private final Set<String> ownTables = new HashSet<>();

  private final Set<String> peekedTargets = new HashSet<>();
  private @Nullable Map<String, List<String>> markRows;
  private Set<String> listedTables = Set.of();
  private @Nullable Map<String, Long> oldestUndo;
  private @Nullable ForeignKeys foreignKeys;
  private boolean knowsRequiredKey;
  private Optional<String> requiredKey = Optional.empty();

  /** Unless the cache {@code isShared} by a template's tables, it keeps no rows. */
  SchemaCache(JdbcConnection database, @Nullable String schema, String pipeline, boolean isShared) {
    this.database = database;
    this.schema = schema;
    this.pipeline = pipeline;
    this.isShared = isShared;
  }

  boolean hasOwnTable(TableName table) {
    if (database.isMissingFile()) {
      ownTables.clear();
    } else if (!ownTables.contains(table.name()) && database.describe(table).isPresent()) {
      ownTables.add(table.name());
    }
    return ownTables.contains(table.name());
  }

  void createOwnTable(TableName table, Supplier<List<String>> statements) {
    if (!ownTables.contains(table.name())) {
      TargetTable.createIfMissing(database, table, statements.get().toArray(String[]::new));
      ownTables.add(table.name());
    }
  }

  /**
   * Notes that a target's mark is about to be shown to the engine. One reading of the marks serves
   * each target once, so whoever looks again sees what is there by then.
   */
  void beginPeek(String target) {
    if (!peekedTargets.add(target)) {
      forgetRows();
      peekedTargets.add(target);
    }
  }

  /** Returns the pipeline's row for a target, with the columns of {@link MarkTable#COLUMNS}. */
  Optional<List<String>> markRowOf(String target) {
    if (markRows == null || !isShared) {
      TableName marks = new TableName(schema, MarkTable.NAME);
      Map<String, List<String>> rows = new HashMap<>();
      if (hasOwnTable(marks)) {
        database
            .transaction(
                () ->
                    database.query(
                        "select "
                            + MarkTable.COLUMNS
                            + ", target from "
                            + marks.toSql(database.dialect())
                            + " where pipeline = ?",
                        pipeline))
            .forEach(row -> rows.put(row.get(row.size() - 1), row));
      }
      listedTables =
          isShared && !rows.isEmpty()
              ? Set.copyOf(database.transaction(() -> database.catalog().knownTables(schema)))
              : Set.of();
      markRows = rows;
    }
    return Optional.ofNullable(markRows.get(target));
  }

  /** Whether the table was seen when the marks were read. If not, it may exist all the same. */
  boolean wasListed(String table) {
    return listedTables.contains(table);
  }

  /** Whether a target may have an entry in the undo registry below {@code txid}. */
  boolean mayHaveUndoBelow(String target, long txid) {
    if (oldestUndo == null || !isShared) {
      TableName registry = new TableName(schema, UndoRegistry.NAME);
      Map<String, Long> oldest = new HashMap<>();
      if (hasOwnTable(registry)) {
        database
            .transaction(
                () ->
                    database.query(
                        "select target, min(txid) from "
                            + registry.toSql(database.dialect())
                            + " group by target"))
            .forEach(row -> oldest.put(row.get(0), Long.parseLong(row.get(1))));
      }
      oldestUndo = oldest;
    }
    return oldestUndo.getOrDefault(target, Long.MAX_VALUE) < txid;
  }

  ForeignKeys foreignKeys() {
    if (foreignKeys == null) {
      foreignKeys = database.transaction(() -> database.catalog().foreignKeys(schema));
    }
    return foreignKeys;
  }

  /** Returns {@link Catalog#requiredKeyColumn}. Call it outside a database transaction. */
  Optional<String> requiredKey() {
    if (!knowsRequiredKey) {
      requiredKey = database.transaction(database.catalog()::requiredKeyColumn);
      knowsRequiredKey = true;
    }
    return requiredKey;
  }

  /** Forgets the rows of txn's own tables, which may have changed. */
  void forgetRows() {
    markRows = null;
    oldestUndo = null;
    listedTables = Set.of();
    peekedTargets.clear();
  }
}
