package dev.txn.engine.operation.erase;

import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.api.source.Attempt;
import dev.txn.api.sql.LocalSql;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.plugin.CommitterPlugin;
import dev.txn.engine.rows.ErasedValues;
import dev.txn.engine.sql.CommitterSql;
import dev.txn.engine.sql.files.ErasedRowFilter;
import dev.txn.engine.sql.files.RowDigest;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Erases rows from one output by its own column, where no replay can do it, and then purges the
 * output's storage.
 */
final class OutputEraser {
  private final Pipeline pipeline;
  private final WriteSession session;
  private final TransactionLog log;
  private final Destination destination;
  private final @Nullable Keying keying;
  private final ErasedColumns erased;
  private final OutputReconciler.Declared declared;

  OutputEraser(
      Pipeline pipeline,
      WriteSession session,
      OutputReconciler.Declared output,
      ErasedColumns erased) {
    this.pipeline = pipeline;
    this.session = session;
    this.log = session.log();
    this.destination = output.destination();
    this.keying = output.keying();
    this.erased = erased;
    this.declared = output;
  }

  String name() {
    return destination.name();
  }

  /** The output of a stream that lacks the column has no erased rows. */
  boolean isConcerned() {
    return Template.streamOf(name()).map(erased::isIn).orElse(true);
  }

  static boolean canChange(Destination destination) {
    return destination.isKeyed() || destination.canReplace();
  }

  boolean isKeyed() {
    return destination.isKeyed();
  }

  /**
   * Whether deleting a person's keys gives what a replay would. A row that is merged from several
   * people's records must not be deleted.
   */
  boolean canDeleteKeys() {
    List<ResultColumn> columns = newestColumns();
    Set<String> erasedBy = newestValues().keySet();
    return keying != null
        && destination.isKeyed()
        && !erasedBy.isEmpty()
        && (keying.merge().isEmpty() || erasedBy.stream().allMatch(keying::isKey))
        && columns.stream().filter(column -> keying.isKey(column.name())).count()
            == keying.key().size();
  }

  /** The transactions among these that gave the output rows in which it cannot find the person. */
  List<Long> beyondReach(Collection<Long> unread) {
    boolean canRemove = isKeyed() ? canDeleteKeys() : destination.canReplace();
    Set<String> deletedBy = newestValues().keySet();
    return unread.stream()
        .filter(txid -> heldShareOf(txid).isPresent() && erased.mayReach(name(), log.get(txid)))
        .filter(
            txid ->
                !canRemove
                    || valuesOf(txid).isEmpty()
                    || (isKeyed() && !valuesOf(txid).keySet().equals(deletedBy)))
        .toList();
  }

  MissedRows missedRows() {
    return new MissedRows(this, declared, session);
  }

  /** Whether several people's records may have the same key, and so replace each other's rows. */
  boolean sharesKeys() {
    return keying != null
        && keying.merge().isEmpty()
        && !newestValues().isEmpty()
        && newestValues().keySet().stream().noneMatch(keying::isKey);
  }

  /** Whether a keyed output has a row with an erased value, such as one that undo has put back. */
  private boolean hasErasedKeys() throws IOException {
    if (!canDeleteKeys()) {
      return false;
    }
    try (LocalSql sql = openSql()) {
      return readKeys(sql).stream().anyMatch(keyFilter(sql)::hasAny);
    }
  }

  /**
   * Reads back the rows of these transactions, and plans to replace those that have erased rows.
   */
  List<Intent.Step> planReplacements(Collection<Long> unread) throws IOException {
    List<Intent.Step> steps = new ArrayList<>();
    if (isKeyed() || unread.isEmpty() || !destination.canReplace()) {
      return steps;
    }
    try (LocalSql sql = openSql()) {
      for (long txid : unread) {
        StagedOutput rows = heldShareOf(txid).map(OutputShare::staged).orElse(null);
        if (rows != null && !valuesOf(txid).isEmpty()) {
          planReplacement(txid, rows, sql).ifPresent(steps::add);
        }
      }
    }
    return steps;
  }

  /**
   * The deletes belong to no transaction, so no undo may be left that could bring the rows back,
   * their own included.
   */
  void deleteKeysAndUndo() throws IOException {
    dropUndo();
    if (!canDeleteKeys()) {
      return;
    }
    Keying key = requireNonNull(keying);
    List<ResultColumn> columns = newestColumns();
    try (LocalSql sql = openSql()) {
      for (RowFile held : readKeys(sql)) {
        RowFile deletes = new RowFile(sql.newPath(), committer().staging());
        long count =
            keyFilter(sql).writeDeletes(held, columns, key, deletes.encoding(), deletes.path());
        if (count > 0) {
          List<ResultColumn> withOp =
              Stream.concat(
                      columns.stream(), Stream.of(new ResultColumn(Effect.OP_COLUMN, "VARCHAR")))
                  .toList();
          StagedOutput staged =
              new StagedOutput(
                  name(),
                  count,
                  "",
                  List.of(StagedFile.of(deletes)),
                  withOp,
                  key,
                  new Effect(Effect.Extent.PART, true, null));
          commit(Deliverer.rowsOf(staged, requireNonNull(deletes.path().getParent())));
          dropUndo();
        }
      }
    }
  }

  /**
   * A mark may list the files that its delivery has deleted, whose folders are named by values. So
   * the mark moves once more.
   */
  void moveMark() {
    if (!isKeyed()
        && destination.canReplace()
        && session.deliverer().stateOf(destination).confirmed() != null) {
      commit(Deliverer.NO_ROWS);
    }
  }

  /** Purges the output's storage, and says where it may still have the person. */
  List<Erase.Unreached> purge(Collection<Long> unread, boolean hasDeletedKeys) throws IOException {
    List<Erase.Unreached> unreached = new ArrayList<>();
    session
        .runContext()
        .retrier()
        .get(destination::purge)
        .forEach(
            left ->
                unreached.add(new Erase.Unreached(left.isReadable() ? name() : null, left.what())));
    unreached.addAll(missedRows().findUnrepaired(unread));
    if (!hasDeletedKeys
        && unreached.stream().allMatch(each -> each.output() == null)
        && hasErasedKeys()) {
      unreached.add(
          missedRows().because(", which has the value in a row that no erased record gave it"));
    }
    return unreached;
  }

  private Optional<Intent.Step> planReplacement(long txid, StagedOutput rows, LocalSql sql)
      throws IOException {
    Path scratch = sql.newPath();
    List<RowFile> held =
        session.runContext().retrier().get(() -> destination.readBack(txid, scratch)).orElseThrow();
    held =
        destination.convertsValues()
            ? session.rowComparer().convertReadBack(held, rows.columns())
            : held;
    ErasedRowFilter filter = new ErasedRowFilter(sql, rows.columns(), valuesOf(txid));
    Intent.Step step = null;
    if (held.stream().anyMatch(filter::hasAny)) {
      Path folder =
          Files.createDirectories(
              session.staging().newFolder(new Attempt(txid, 0), UUID.randomUUID()));
      List<RowFile> others = new ArrayList<>();
      List<StagedFile> staged = new ArrayList<>();
      for (RowFile file : held) {
        RowFile rest =
            new RowFile(
                folder.resolve(others.size() + "." + file.encoding().extension()),
                file.encoding(),
                file.compression(),
                file.partition());
        if (filter.writeOthers(
                file, committer().layout().compressionOf(Encoding.PARQUET), rest.path())
            > 0) {
          Durable.sync(rest.path());
          others.add(rest);
          staged.add(StagedFile.of(rest));
        }
      }
      Durable.sync(folder);
      Durable.sync(session.staging().root());
      RowDigest digest = session.rowComparer().digest(others, RowDigest.Method.of(rows.digest()));
      StagedOutput rest =
          new StagedOutput(
              name(), digest.rows(), digest.text(), staged, rows.columns(), null, rows.effect());
      step =
          new Intent.Step(
              Intent.Action.REPLACE,
              txid,
              name(),
              session.deliverer().newMark(),
              String.valueOf(folder.getFileName()),
              rest,
              rest,
              null);
    }
    Folders.delete(scratch);
    return Optional.ofNullable(step);
  }

  private void dropUndo() {
    session
        .runContext()
        .retrier()
        .run(() -> destination.dropUndoBefore(log.totals().lastTxid() + 1));
  }

  /**
   * A delivery starts the list of its transaction's refused rows afresh, so this takes a
   * transaction that has none.
   */
  private void commit(StagedRows rows) {
    long txid =
        log.findNewest(log.totals().lastTxid(), each -> each.refusedBy(name()).rows() == 0)
            .map(Transaction::txid)
            .orElse(log.totals().lastTxid());
    session.intentExecutor().commitOutsideIntent(destination, txid, rows, Intent.Action.DELIVER);
  }

  Optional<OutputShare> heldShareOf(long txid) {
    return log.get(txid)
        .shareOf(name())
        .filter(share -> share.delivered() && share.staged().rows() > 0);
  }

  private List<RowFile> readKeys(LocalSql sql) throws IOException {
    return session
        .rowComparer()
        .convertReadBack(
            destination.readAll(sql.newPath()).orElse(List.of()), keyFilter(sql).columns());
  }

  /** Looks at the key and the erased columns. */
  private ErasedRowFilter keyFilter(LocalSql sql) {
    Map<String, ErasedValues> values = newestValues();
    return new ErasedRowFilter(
        sql,
        newestColumns().stream()
            .filter(
                column ->
                    requireNonNull(keying).isKey(column.name())
                        || values.containsKey(column.name()))
            .toList(),
        values);
  }

  /** The newest transaction that gave the output rows, or else the newest that it got. */
  private Optional<Long> newestHeld() {
    long last = log.totals().lastTxid();
    return log.findNewest(last, each -> heldShareOf(each.txid()).isPresent())
        .or(
            () ->
                log.findNewest(
                    last, each -> each.shareOf(name()).filter(OutputShare::delivered).isPresent()))
        .map(Transaction::txid);
  }

  private List<ResultColumn> newestColumns() {
    return newestHeld().flatMap(txid -> log.get(txid).shareOf(name())).stream()
        .flatMap(share -> share.staged().storedColumns().stream())
        .toList();
  }

  private Map<String, ErasedValues> newestValues() {
    return newestHeld().map(this::valuesOf).orElse(Map.of());
  }

  private Map<String, ErasedValues> valuesOf(long txid) {
    return erased.valuesIn(name(), log.get(txid));
  }

  private CommitterPlugin<?> committer() {
    return pipeline.declaredOutput(name()).committer();
  }

  private LocalSql openSql() {
    return openSql(pipeline, session);
  }

  static LocalSql openSql(Pipeline pipeline, WriteSession session) {
    return new CommitterSql(
        pipeline.policy().memory(),
        session.staging().root().resolve("output-" + UUID.randomUUID()));
  }
}
