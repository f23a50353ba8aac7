package dev.txn.plugins.jdbc.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.KeyedCommitter;
import dev.txn.api.output.Keying;
import dev.txn.api.output.StagedRows;
import dev.txn.api.rows.DataType;
import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.sql.TableName;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import tools.jackson.databind.json.JsonMapper;

/**
 * Merges each transaction's rows into a table by key, and keeps before-images for undo.
 *
 * <p>The registry, the table {@code txn_undo}, lists the transactions that can be undone, each with
 * its {@link UndoTable}. A delivery flags the entries of other pipelines as spoiled, since
 * restoring their before-images would wipe out the delivered rows.
 */
final class MergingCommitter extends TableCommitter implements KeyedCommitter {
  private static final String STAGING_TABLE = "txn_stage";
  private static final int ROWS_WORTH_ANALYZING = 5000;

  private final Keying keying;
  private final TableName registry;
  private final Set<String> knownTables = new HashSet<>();
  private Optional<String> requiredKey = Optional.empty();

  /** A row of the registry. {@code txid} includes the pipeline's offset. */
  private record Entry(long txid, UndoTable undoTable, boolean isSpoiled) {}

  MergingCommitter(
      JdbcCommitterFactory.Settings settings, Keying keying, CommitterContext context) {
    super(settings, context);
    this.keying = keying;
    this.registry = settings.table().sibling("txn_undo");
  }

  @Override
  public void commit(Delivery delivery) {
    List<TableColumn> columns = prepareTables(delivery);
    if (delivery.rows().count() == 0) {
      deliver(delivery, offset -> {});
      return;
    }
    UndoTable images =
        UndoTable.of(
            target,
            new RowLoader(database, delivery.rows().columns(), columns, keying, 0).columns());
    UndoTable.Statements sql = new UndoTable.Statements(images, target);
    if (!knownTables.contains(images.table())) {
      requiredKey = database.transaction(database.catalog()::requiredKeyColumn);
      TargetTable.createIfMissing(
          database,
          registry,
          "create table "
              + registry()
              + " (target varchar(150) not null, txid bigint not null, spoiled integer not null,"
              + " images text not null, primary key (target, txid))"
              + database.tableOptions());
      TargetTable.createIfMissing(database, sql.name(), sql.create(registry(), requiredKey));
      knownTables.add(images.table());
    }
    deliver(
        delivery,
        offset -> {
          long txid = offset + delivery.txid();
          database.execute(
              "update "
                  + registry()
                  + " set spoiled = 1 where target = ? and spoiled = 0 and (txid < "
                  + offset
                  + " or txid > "
                  + (offset + MarkTable.SLOT_SIZE)
                  + ")",
              target.name().name());
          database.execute(
              "insert into " + registry() + " values (?, ?, 0, ?)",
              target.name().name(),
              txid,
              JsonMapper.shared().writeValueAsString(images));
          merge(
              delivery.rows(),
              new RowLoader(database, delivery.rows().columns(), columns, keying, txid),
              sql,
              txid);
        });
  }

  @Override
  public void undo(Delivery delivery) {
    boolean hasRegistry = !prepareTables(delivery).isEmpty() && hasRegistry();
    deliver(
        delivery,
        offset -> {
          for (Entry entry :
              hasRegistry
                  ? queryEntries("txid = " + (offset + delivery.txid()))
                  : List.<Entry>of()) {
            if (entry.isSpoiled()) {
              throw new TxnException(
                  ErrorCode.UNDO_FAILED,
                  "another pipeline has written to "
                      + target.name()
                      + " since this transaction, and an undo would erase those rows");
            }
            UndoTable.Statements sql = new UndoTable.Statements(entry.undoTable(), target);
            database.catalog().requireDeliverable(target.name(), true);
            database.catalog().allowDeletes(sql.name());
            for (String statement : sql.undo(entry.txid())) {
              database.execute(statement);
            }
            deleteEntry(entry);
          }
        });
  }

  @Override
  public Set<Long> undoableTxids() {
    return ownEntries().stream()
        .filter(entry -> !entry.isSpoiled())
        .map(entry -> entry.txid() % MarkTable.SLOT_SIZE)
        .collect(Collectors.toSet());
  }

  @Override
  public Set<Long> alteredTxids() {
    List<Entry> entries = ownEntries();
    int first = entries.size();
    while (first > 0
        && !entries.get(first - 1).isSpoiled()
        && entries.get(first - 1).undoTable().equals(entries.get(entries.size() - 1).undoTable())) {
      first--;
    }
    if (first == entries.size()) {
      return Set.of();
    }
    Entry oldest = entries.get(first);
    String query =
        new UndoTable.Statements(oldest.undoTable(), target)
            .alteredTxidsQuery(
                "txid >= "
                    + oldest.txid()
                    + " and "
                    + slotCondition("txid", oldest.txid() - oldest.txid() % MarkTable.SLOT_SIZE));
    return database.transaction(() -> database.query(query)).stream()
        .map(row -> Long.parseLong(row.get(0)) % MarkTable.SLOT_SIZE)
        .collect(Collectors.toSet());
  }

  @Override
  public void dropUndoBefore(long txid) {
    txidOffset()
        .filter(offset -> hasRegistry())
        .ifPresent(offset -> dropUndoWhere("txid > " + offset + " and txid < " + (offset + txid)));
  }

  @Override
  void forgetDroppedTarget() {
    if (hasRegistry()) {
      dropUndoWhere("txid > 0");
    }
    super.forgetDroppedTarget();
  }

  private void merge(StagedRows staged, RowLoader loader, UndoTable.Statements sql, long txid)
      throws SQLException, IOException {
    Dialect dialect = database.dialect();
    database.execute(sql.createStage(STAGING_TABLE, requiredKey));
    AtomicBoolean isWhole = new AtomicBoolean(staged.count() >= ROWS_WORTH_ANALYZING);
    loader.load(
        staged,
        rows -> {
          database.execute("delete from " + STAGING_TABLE);
          loader.insert(STAGING_TABLE, sql.stageColumns(), rows);
          requireDistinctKeys(loader, sql);
          List<String> statements =
              new ArrayList<>(
                  dialect
                      .analyze(STAGING_TABLE)
                      .filter(statement -> isWhole.getAndSet(false))
                      .stream()
                      .toList());
          statements.addAll(
              sql.merge(
                  STAGING_TABLE,
                  txid,
                  i ->
                      i < loader.converters().size()
                          ? mergeExpression(
                              loader.converters().get(i), sql.targetColumn(i), "s.c" + i)
                          : "s.c" + i));
          for (String statement : statements) {
            database.execute(statement);
          }
        });
    database.execute(dialect.dropTemporary(STAGING_TABLE));
  }

  /**
   * Throws if the database takes two staged keys for the same key. That happens under a collation
   * that ignores case, or where text becomes a number. Both rows would update the same target row,
   * and one update would be lost.
   */
  private void requireDistinctKeys(RowLoader loader, UndoTable.Statements sql) throws SQLException {
    if (loader.converters().stream()
        .filter(converter -> converter.isKey)
        .anyMatch(
            key ->
                key.column.kind() == TableColumn.Kind.TEXT
                    || key.resultColumn.dataType() == DataType.VARCHAR
                    || key.resultColumn.dataType().isWrittenAsJson())) {
      for (List<String> twin : database.query(sql.duplicateKeyQuery(STAGING_TABLE))) {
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

  private String mergeExpression(ColumnConverter converter, String held, String coming) {
    return keying
        .ruleOf(converter.resultColumn.name())
        .combine(
            held,
            coming,
            new SqlMergeOperations(database.types(), converter.column, converter.resultColumn));
  }

  private void dropUndoWhere(String condition) {
    database.transaction(
        () -> {
          for (Entry entry : queryEntries(condition)) {
            UndoTable.Statements sql = new UndoTable.Statements(entry.undoTable(), target);
            database.catalog().allowDeletes(sql.name());
            database.execute(sql.deleteImages(entry.txid()));
            deleteEntry(entry);
          }
          return true;
        });
  }

  /**
   * Returns this pipeline's registry entries, oldest first; none if the target has been dropped.
   */
  private List<Entry> ownEntries() {
    return txidOffset()
        .filter(offset -> hasRegistry() && target.describe().isPresent())
        .map(offset -> database.transaction(() -> queryEntries(slotCondition("txid", offset))))
        .orElse(List.of());
  }

  private List<Entry> queryEntries(String condition) throws SQLException {
    return database
        .query(
            "select txid, images, spoiled from "
                + registry()
                + " where target = ? and "
                + condition
                + " order by txid",
            target.name().name())
        .stream()
        .map(
            row ->
                new Entry(
                    Long.parseLong(row.get(0)),
                    JsonMapper.shared().readValue(row.get(1), UndoTable.class),
                    row.get(2).equals("1")))
        .toList();
  }

  private void deleteEntry(Entry entry) throws SQLException {
    database.execute(
        "delete from " + registry() + " where target = ? and txid = ?",
        target.name().name(),
        entry.txid());
  }

  private boolean hasRegistry() {
    return database.describe(registry).isPresent();
  }

  private String registry() {
    return registry.toSql(database.dialect());
  }
}
