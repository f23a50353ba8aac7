package dev.txn.plugins.jdbc.output;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.StagedRows;
import dev.txn.api.rows.DataType;
import dev.txn.plugins.jdbc.load.Bisector;
import dev.txn.plugins.jdbc.load.ColumnConverter;
import dev.txn.plugins.jdbc.load.RefusalTriage;
import dev.txn.plugins.jdbc.load.RowLoader;
import dev.txn.plugins.jdbc.load.RowOrderSearch;
import dev.txn.plugins.jdbc.load.StagedCsv;
import dev.txn.plugins.jdbc.sql.ForeignKeys;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.types.ColumnDefinition;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes one try at merging a delivery into a keyed table, with all that its {@link Effect} asks.
 */
final class KeyedDelivery implements TableChange {
  private static final String STAGE = "txn_stage";
  private static final String CHANGED = "txn_stage_changed";
  private static final String KEYS = "txn_stage_keys";
  private static final int ROWS_WORTH_ANALYZING = 5000;
  private static final TableColumn OP =
      new TableColumn(Effect.OP_COLUMN, TableColumn.Kind.ANY, 0, -1, true, "text");

  private final Shape shape;
  private final TargetTable target;
  private final JdbcConnection database;
  private final StagedRows rows;
  private final Effect effect;
  private final long txid;
  private final ForeignKeys.Role role;
  private final Consumer<String> warnings;
  private final UndoSql sql;
  private final RowLoader loader;
  private final @Nullable RefusalTriage triage;
  private @Nullable KeyRemoval removal;
  private boolean hasRefusedKey;
  private boolean skipsUnchanged;
  private boolean isWorthAnalyzing;

  /**
   * Sorts the target's columns by what a delivery does to them.
   *
   * @param staged those that the rows fill, and {@code _txid}
   * @param cleared those that the rows have lost, and that become NULL in a row that is replaced
   */
  record Shape(
      TargetTable target,
      List<TableColumn> all,
      List<TableColumn> staged,
      List<TableColumn> cleared,
      UndoTable images,
      Optional<String> requiredKey) {
    static Shape of(
        TargetTable target, StagedRows rows, List<TableColumn> all, Optional<String> requiredKey) {
      Keying keying = requireNonNull(target.keying());
      List<String> names =
          new ArrayList<>(
              rows.count() == 0
                  ? keying.key()
                  : TableCommitter.storedColumns(rows).stream().map(ResultColumn::name).toList());
      if (rows.effect().deletedAt() != null && !names.contains(Effect.DELETED_AT_COLUMN)) {
        names.add(Effect.DELETED_AT_COLUMN);
      }
      if (TargetTable.isOwn(all)) {
        names.add(TableColumn.TXID);
      }
      List<TableColumn> staged =
          names.stream()
              .map(
                  name ->
                      TableColumn.find(name, all)
                          .orElseThrow(
                              () ->
                                  new TxnException(
                                      ErrorCode.TABLE_MISMATCH,
                                      "the table "
                                          + target.name()
                                          + " has no column \""
                                          + name
                                          + "\"",
                                      "add it there. The table has: " + TableColumn.names(all))))
              .toList();
      boolean isPlain = rows.effect().equals(Effect.PLAIN);
      // A column with a default is not one that txn has added, so the rows never had it.
      List<TableColumn> cleared =
          UndoTable.otherColumns(all, staged).stream()
              .filter(
                  column ->
                      TargetTable.isOwn(all)
                          && (target.followsStream() || !isPlain)
                          && column.definition().filling() == ColumnDefinition.Filling.OPTIONAL)
              .toList();
      List<TableColumn> written = Stream.concat(staged.stream(), cleared.stream()).toList();
      return new Shape(
          target,
          all,
          staged,
          cleared,
          UndoTable.of(target, written, isPlain ? List.of() : UndoTable.otherColumns(all, written)),
          requiredKey);
    }
  }

  /** Starts a try. {@code txid} includes the pipeline's offset. */
  KeyedDelivery(
      Shape shape, StagedRows rows, long txid, ForeignKeys.Role role, Consumer<String> warnings) {
    this.shape = shape;
    this.target = shape.target();
    this.database = target.database();
    this.rows = rows;
    this.effect = rows.effect();
    this.txid = txid;
    this.role = role;
    this.warnings = warnings;
    sql = new UndoSql(shape.images(), target);
    loader =
        new RowLoader(
            database,
            rows.count() == 0 ? List.of() : rows.columns(),
            Stream.concat(shape.all().stream(), Stream.of(OP)).toList(),
            target.keying(),
            txid);
    triage = rows.count() == 0 ? null : target.triageOf(rows, shape.all(), role);
  }

  @Override
  public void removeEarly() throws SQLException, IOException {
    boolean holdsRows =
        effect.extent() != Effect.Extent.PART
            && !database.query("select 1 from " + target.quotedName() + " limit 1").isEmpty();
    skipsUnchanged = holdsRows;
    boolean hasDeletes = effect.hasOps() && triage != null;
    boolean deletesMissing = holdsRows && effect.extent() == Effect.Extent.ALL;
    if (!hasDeletes && !deletesMissing) {
      return;
    }
    database.execute(sql.createTemporary(KEYS, sql.keyColumns(), shape.requiredKey()));
    if (hasDeletes) {
      loadKeys(RowLoader.Selection.DELETES, requireNonNull(triage)::add);
      saveDoomedRows(sql.selectKeys(KEYS).replaceFirst("select", "select distinct"));
      database.execute("delete from " + KEYS);
    }
    if (deletesMissing) {
      // Every key is loaded before any row, so a row that the table refuses still keeps its key.
      loadKeys(RowLoader.Selection.ALL, refused -> hasRefusedKey = true);
      if (hasRefusedKey) {
        warnings.accept(
            "no missing key is deleted from "
                + target.name()
                + ", since a row whose key the table refuses may stand for any of them");
      } else {
        saveDoomedRows(sql.missingKeysQuery(KEYS));
      }
    }
    database.execute(database.dialect().dropTemporary(KEYS));
    Instant deletedAt = effect.deletedAt();
    if (deletedAt == null) {
      removal =
          new KeyRemoval(
              target,
              sql,
              sql.removedRowsQuery(txid),
              new RowOrderSearch(database, shape.requiredKey()));
      removal.tryEarly(role);
    } else {
      Map<String, String> values =
          new LinkedHashMap<>(
              Map.of(quoted(Effect.DELETED_AT_COLUMN), database.types().literalOf(deletedAt)));
      if (TargetTable.isOwn(shape.all())) {
        values.put(quoted(TableColumn.TXID), Long.toString(txid));
      }
      database.executeAll(sql.flag(txid, values));
    }
  }

  @Override
  public void write() throws SQLException, IOException {
    if (triage == null) {
      return;
    }
    // The stage has the target's column names, so that a database error names the right column.
    String op =
        effect.equals(Effect.PLAIN)
            ? ""
            : ", nullif('" + Effect.Op.REPLACE + "', '') as " + Effect.OP_COLUMN;
    database.execute(sql.createTemporary(STAGE, stagedNames("") + op, shape.requiredKey()));
    if (skipsUnchanged) {
      database.execute(sql.createTemporary(CHANGED, stagedNames(""), shape.requiredKey()));
    }
    isWorthAnalyzing = rows.count() >= ROWS_WORTH_ANALYZING;
    loader.load(rows, RowLoader.Selection.ALL_BUT_DELETES, this::merge, triage::add);
    requireTrueDuplicates(triage.retryWaiting(this::merge));
    triage.finish();
    database.execute(database.dialect().dropTemporary(STAGE));
    if (skipsUnchanged) {
      database.execute(database.dialect().dropTemporary(CHANGED));
    }
  }

  @Override
  public void removeLate() throws SQLException, IOException {
    if (removal != null && removal.isPending()) {
      requireDistinctKeys(sql.touchedKeysQuery(txid));
      removal.finish(
          ErrorCode.TABLE_MISMATCH,
          "delete the rows that refer to them, or drop that constraint, or keep deleted rows with"
              + " \"deletes: flag\". Then run the same command again");
    }
  }

  private void loadKeys(
      RowLoader.Selection selection, Consumer<Bisector.Refused<StagedCsv.Row>> onRefused)
      throws SQLException, IOException {
    RowLoader keys = loader.keysOnly();
    keys.load(rows, selection, some -> keys.insert(KEYS, some), onRefused);
    if (rows.count() >= ROWS_WORTH_ANALYZING) {
      analyze(KEYS);
    }
  }

  private void saveDoomedRows(String keysQuery) throws SQLException {
    database.execute(
        effect.deletedAt() == null
            ? sql.saveRemoved(txid, keysQuery)
            : sql.saveUnflagged(txid, keysQuery, quoted(Effect.DELETED_AT_COLUMN)));
  }

  private void merge(RowLoader.Rows some) throws SQLException, IOException {
    stage(some);
    requireDistinctKeys(sql.selectKeys(STAGE));
    boolean isWhole = isWorthAnalyzing;
    isWorthAnalyzing = false;
    if (isWhole) {
      analyze(STAGE);
    }
    int count = shape.staged().size();
    String query = sql.selectNumbered(count, "", STAGE);
    if (skipsUnchanged) {
      List<TableColumn> compared =
          loader.converters().stream()
              .filter(each -> !each.isKey && !each.column.name().equals(OP.name()))
              .map(each -> each.column)
              .toList();
      database.execute("delete from " + CHANGED);
      database.execute(
          "insert into "
              + CHANGED
              + " ("
              + stagedNames("")
              + ") select "
              + stagedNames("s.")
              + sql.fromChangedRows(STAGE, compared, shape.cleared()));
      if (isWhole) {
        analyze(CHANGED);
      }
      query = sql.selectNumbered(count, "", CHANGED);
    } else if (mayReplace()) {
      query = sql.selectNumbered(count, ", " + Effect.OP_COLUMN, STAGE);
      replaceFlaggedRows();
    }
    database.executeAll(sql.merge(query, count, txid, this::newValue));
  }

  private void stage(RowLoader.Rows some) throws SQLException, IOException {
    database.execute("delete from " + STAGE);
    loader.insert(STAGE, some);
  }

  /** Whether some rows of a partial delivery may take the place of the held row. */
  private boolean mayReplace() {
    return effect.extent() == Effect.Extent.PART && !effect.equals(Effect.PLAIN);
  }

  /**
   * A flagged row counts as absent. The UPDATE of the target cannot test the flag itself, since
   * MySQL would show it the flag's new value.
   */
  private void replaceFlaggedRows() throws SQLException {
    if (effect.deletedAt() != null) {
      String isFlagged =
          requireNonNull(target.keying()).key().stream()
              .map(this::quoted)
              .map(key -> "s." + key + " = t." + key)
              .collect(
                  joining(
                      " and ", "", " and s." + quoted(Effect.DELETED_AT_COLUMN) + " is not null"));
      database.execute(
          database
              .dialect()
              .updateFrom(
                  STAGE,
                  target.quotedName(),
                  isFlagged,
                  Map.of(Effect.OP_COLUMN, "'" + Effect.Op.REPLACE + "'")));
    }
  }

  /** Returns the SQL for the new value of a written column, in a row that the target holds. */
  private String newValue(int index) {
    String held = sql.targetColumn(index);
    String replaced = index < shape.staged().size() ? "s.c" + index : "null";
    String merged = index < shape.staged().size() || target.followsStream() ? replaced : held;
    for (ColumnConverter each : loader.converters()) {
      if (each.column.name().equals(shape.images().columns().get(index))) {
        merged =
            requireNonNull(target.keying())
                .ruleOf(each.resultColumn.name())
                .combine(
                    held,
                    replaced,
                    new SqlMergeOperations(database.types(), each.column, each.resultColumn));
      }
    }
    if (effect.extent() != Effect.Extent.PART || merged.equals(replaced)) {
      return replaced;
    }
    return mayReplace()
        ? "case when s."
            + Effect.OP_COLUMN
            + " = '"
            + Effect.Op.REPLACE
            + "' then "
            + replaced
            + " else "
            + merged
            + " end"
        : merged;
  }

  /**
   * Throws if the database takes two keys for the same key. That happens under a collation that
   * ignores case, or where text becomes a number. Both would change the same row, and one change
   * would be lost.
   */
  private void requireDistinctKeys(String keysQuery) throws SQLException {
    if (loader.converters().stream()
        .filter(converter -> converter.isKey)
        .anyMatch(
            key ->
                key.column.kind() == TableColumn.Kind.TEXT
                    || key.resultColumn.dataType() == DataType.VARCHAR
                    || key.resultColumn.dataType().isWrittenAsJson())) {
      for (List<String> twin : database.query(sql.duplicateKeyQuery(keysQuery))) {
        throw new TxnException(
            ErrorCode.MERGE_FAILED,
            "the table "
                + target.name()
                + " takes "
                + twin
                + " and another spelling of it for one key",
            "spell keys alike in \"sql\", as with lower() and trim(), and run the same command"
                + " again");
      }
    }
  }

  /**
   * Throws unless a unique index would refuse these rows in any order. To tell, it takes away the
   * held rows that are about to change or go, tries each row again, and rolls all that back.
   */
  private void requireTrueDuplicates(List<Bisector.Refused<StagedCsv.Row>> refused)
      throws SQLException, IOException {
    boolean isRemovalPending = removal != null && removal.isPending();
    if (refused.isEmpty() || (refused.size() == 1 && !isRemovalPending)) {
      return;
    }
    Savepoint before = database.connection().setSavepoint();
    database.catalog().allowDeletes(target.name());
    List<StagedCsv.Row> all = refused.stream().map(Bisector.Refused::item).toList();
    boolean areTrue =
        Bisector.attempt(
                database,
                () -> {
                  stage(RowLoader.rowsOf(all));
                  database.executeAll(sql.deleteKeysOf("(" + sql.selectKeys(STAGE) + ")"));
                  database.executeAll(sql.deleteKeysOf("(" + sql.removedRowsQuery(txid) + ")"));
                })
            == null;
    for (int i = 0; areTrue && i < all.size(); i++) {
      List<StagedCsv.Row> one = all.subList(i, i + 1);
      SQLException again = Bisector.attempt(database, () -> merge(RowLoader.rowsOf(one)));
      areTrue = again != null && database.dialect().violatesUniqueIndex(again);
    }
    database.connection().rollback(before);
    if (!areTrue) {
      throw RefusalTriage.noOrder(database, target.name(), refused.get(0).cause());
    }
  }

  private void analyze(String table) throws SQLException {
    database.executeAll(database.dialect().analyze(table).stream().toList());
  }

  private String stagedNames(String prefix) {
    return shape.staged().stream()
        .map(column -> prefix + database.dialect().quote(column.name()))
        .collect(joining(", "));
  }

  private String quoted(String column) {
    return database.dialect().quote(TableColumn.find(column, shape.all()).orElseThrow().name());
  }
}
