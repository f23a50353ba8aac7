package dev.txn.plugins.jdbc.output;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.api.output.SupersedingCommitter;
import dev.txn.plugins.jdbc.load.Bisector;
import dev.txn.plugins.jdbc.load.CsvExport;
import dev.txn.plugins.jdbc.load.RefusalTriage;
import dev.txn.plugins.jdbc.load.RowLoader;
import dev.txn.plugins.jdbc.load.RowOrderSearch;
import dev.txn.plugins.jdbc.sql.ForeignKeys;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Appends each transaction's rows to a table. If the table has the column {@code _txid}, a
 * transaction's rows can also be read back and replaced, and a complete batch moves the earlier
 * rows into an {@link UndoTable}.
 */
final class AppendingCommitter extends TableCommitter implements SupersedingCommitter {
  AppendingCommitter(TableGroup group, TargetTable target) {
    super(group, target);
  }

  @Override
  public void replace(Delivery delivery) {
    applyAlone(CommitGroup.Action.REPLACE, delivery);
  }

  @Override
  public void dropUndoBefore(long txid) {
    dropUndoBelow(txid);
  }

  @Override
  public boolean tellsTransactionsApart() {
    return target.describe().map(TargetTable::isOwn).orElse(true);
  }

  @Override
  public boolean convertsValues() {
    return true;
  }

  @Override
  public Set<Long> heldTxids() {
    return target
        .describe()
        .flatMap(this::quotedTxidColumn)
        .flatMap(
            column ->
                txidOffset()
                    .map(
                        offset ->
                            database
                                .transaction(
                                    () ->
                                        database.query(
                                            "select distinct "
                                                + column
                                                + " from "
                                                + target.quotedName()
                                                + " where "
                                                + slotCondition(column, offset)))
                                .stream()
                                .map(row -> Long.parseLong(row.get(0)) - offset)
                                .collect(Collectors.toSet())))
        .orElse(Set.of());
  }

  @Override
  public List<RowFile> readBack(long txid, Path scratchFolder) {
    List<TableColumn> columns = target.describe().orElse(List.of());
    Optional<Long> offset = txidOffset();
    if (offset.isEmpty() || !TargetTable.isOwn(columns)) {
      return List.of();
    }
    Path file = scratchFolder.resolve("rows.csv");
    String source =
        target.quotedName()
            + " where "
            + quotedTxidColumn(columns).orElseThrow()
            + " = "
            + (offset.get() + txid);
    return database.transaction(() -> CsvExport.write(database, source, columns, file))
        ? List.of(new RowFile(file, Encoding.CSV))
        : List.of();
  }

  @Override
  TableChange.Start prepare(CommitGroup.Action action, Delivery delivery) {
    List<TableColumn> columns = prepareTables(delivery);
    boolean replaces = action == CommitGroup.Action.REPLACE;
    boolean supersedes = delivery.rows().effect().extent() != Effect.Extent.PART;
    if (columns.isEmpty()) {
      return (offset, role) -> TableChange.NONE;
    } else if (supersedes && !TargetTable.isOwn(columns)) {
      throw new TxnException(
          ErrorCode.TABLE_MISMATCH,
          "a complete batch cannot replace the earlier rows of "
              + target.name()
              + ", which has no column "
              + TableColumn.TXID
              + " to tell them by",
          "keep them with \"on_complete: append\", or set \"key\"");
    } else if (replaces && !TargetTable.isOwn(columns)) {
      throw new TxnException(
          ErrorCode.TABLE_MISMATCH,
          "the table " + target.name() + " has lost its column " + TableColumn.TXID);
    }
    UndoTable images =
        supersedes
            ? UndoTable.of(target, List.of(), UndoTable.otherColumns(columns, List.of()))
            : null;
    if (images != null) {
      registry.createTables(images);
    }
    RowOrderSearch search =
        replaces && registry.exists() ? new RowOrderSearch(database, schema.requiredKey()) : null;
    Plan plan = new Plan(delivery, columns, replaces, images, search);
    return (offset, role) -> new Append(plan, offset, role);
  }

  private Optional<String> quotedTxidColumn(List<TableColumn> columns) {
    return TableColumn.find(TableColumn.TXID, columns)
        .map(column -> database.dialect().quote(column.name()));
  }

  /**
   * Says what a delivery does to the table.
   *
   * @param images where the earlier rows go; null if the delivery is not complete
   * @param search null unless it replaces a delivery that may have removed rows
   */
  private record Plan(
      Delivery delivery,
      List<TableColumn> columns,
      boolean replaces,
      @Nullable UndoTable images,
      @Nullable RowOrderSearch search) {}

  /** One try at a delivery. */
  private final class Append implements TableChange {
    private final Plan plan;
    private final long offset;
    private final long txid;
    private final ForeignKeys.Role role;

    /** The entry of the complete batch that this delivery replaces. */
    private UndoRegistry.@Nullable Entry replaced;

    /** The entry of the next complete batch, which holds what is left of this transaction. */
    private UndoRegistry.@Nullable Entry next;

    Append(Plan plan, long offset, ForeignKeys.Role role) {
      this.plan = plan;
      this.offset = offset;
      this.txid = offset + plan.delivery().txid();
      this.role = role;
    }

    @Override
    public void removeEarly() throws SQLException, IOException {
      UndoTable images = plan.images();
      if (!plan.replaces() && images == null) {
        return;
      }
      String column = quotedTxidColumn(plan.columns()).orElseThrow();
      database.catalog().requireDeliverable(target.name(), false);
      database.catalog().allowDeletes(target.name());
      if (plan.replaces()) {
        findEntries();
        if (next != null) {
          database.execute(
              new UndoSql(next.undoTable(), target).deleteImagesWrittenBy(next.txid(), txid));
        }
        database.execute("delete from " + target.quotedName() + " where " + column + " = " + txid);
      }
      if (images != null && replaced == null) {
        registry.add(txid, images);
        supersede(images, txid);
      }
    }

    @Override
    public void write() throws SQLException, IOException {
      if (replaced != null && plan.images() == null) {
        UndoSql sql = new UndoSql(replaced.undoTable(), target);
        restore(requireNonNull(plan.search()), sql, sql.removedRowsQuery(txid));
        registry.delete(replaced);
        if (next != null) {
          supersede(next.undoTable(), next.txid());
        }
      }
      StagedRows rows = plan.delivery().rows();
      if (rows.count() > 0) {
        RowLoader loader = new RowLoader(database, rows.columns(), plan.columns(), null, txid);
        RowLoader.Application insert = some -> loader.insert(target.quotedName(), some);
        RefusalTriage triage = target.triageOf(rows, plan.columns(), role);
        loader.load(rows, RowLoader.Selection.ALL, insert, triage::add);
        triage.retryWaiting(insert);
        triage.finish();
      }
    }

    private void findEntries() throws SQLException {
      List<UndoRegistry.Entry> entries =
          plan.search() == null
              ? List.of()
              : registry
                  .entriesWhere("txid >= " + txid + " and " + slotCondition("txid", offset))
                  .stream()
                  .filter(entry -> entry.undoTable().key().isEmpty())
                  .toList();
      replaced = entries.stream().filter(entry -> entry.txid() == txid).findFirst().orElse(null);
      next = entries.stream().filter(entry -> entry.txid() > txid).findFirst().orElse(null);
      if (next != null && (plan.delivery().rows().count() > 0 || plan.images() != null)) {
        throw new TxnException(
            ErrorCode.CANNOT_REPLACE,
            "the complete batch of transaction "
                + (next.txid() - offset)
                + " has taken the place of this transaction's rows in "
                + target.name());
      }
      if (next != null) {
        database.catalog().allowDeletes(target.name().sibling(next.undoTable().table()));
      }
    }

    /** Moves the rows below a complete batch's txid into its images. */
    private void supersede(UndoTable images, long batchTxid) throws SQLException, IOException {
      UndoSql sql = new UndoSql(images, target);
      String column = quotedTxidColumn(plan.columns()).orElseThrow();
      String isEarlier = column + " > " + offset + " and " + column + " < " + batchTxid;
      String cannot = "a complete batch cannot replace the earlier rows of " + target.name();
      String hint = "set \"key\", so that unchanged rows stay, or drop that foreign key";
      if (role.deletesCascade()
          && !database
              .query("select 1 from " + target.quotedName() + " where " + isEarlier + " limit 1")
              .isEmpty()) {
        throw new TxnException(
            ErrorCode.TABLE_MISMATCH,
            cannot + ", since deleting them would change the rows that refer to them",
            hint);
      }
      SQLException refusal =
          Bisector.attempt(
              database, () -> database.executeAll(sql.removeWhere(batchTxid, isEarlier)));
      if (refusal != null) {
        throw new TxnException(
            ErrorCode.TABLE_MISMATCH, cannot + ": " + database.reason(refusal), hint);
      }
    }
  }
}
