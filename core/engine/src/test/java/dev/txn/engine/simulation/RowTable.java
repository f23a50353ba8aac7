package dev.txn.engine.simulation;

import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Effect;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.SupersedingCommitter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A destination that can be read back and replaced, and takes complete batches. Like a database, it
 * would take the same rows twice.
 */
final class RowTable extends Remote implements SupersedingCommitter {
  final SortedMap<Long, List<Model.Row>> rowsByTxid = new TreeMap<>();

  /** The rows that each complete batch has put aside. */
  private final SortedMap<Long, Map<Long, List<Model.Row>>> superseded = new TreeMap<>();

  RowTable(Chance chance) {
    super(chance);
  }

  @Override
  Runnable changeOf(CommitGroup.Action action, Delivery delivery) throws IOException {
    List<Model.Row> rows = rowsOf(delivery, Model.Row.class);
    long txid = delivery.txid();
    return () -> {
      if (action == CommitGroup.Action.REPLACE) {
        rowsByTxid.remove(txid);
      }
      if (delivery.rows().effect().extent() == Effect.Extent.ALL) {
        superseded
            .computeIfAbsent(txid, absent -> new HashMap<>())
            .putAll(rowsByTxid.headMap(txid));
        rowsByTxid.headMap(txid).clear();
      } else if (action == CommitGroup.Action.REPLACE && superseded.containsKey(txid)) {
        superseded.remove(txid).forEach(this::add);
      }
      add(txid, rows);
    };
  }

  void drop() {
    rowsByTxid.clear();
    superseded.clear();
    loseMark();
  }

  @Override
  public void replace(Delivery delivery) throws IOException {
    change(CommitGroup.Action.REPLACE, delivery);
  }

  @Override
  public void dropUndoBefore(long txid) {
    superseded.headMap(txid).clear();
  }

  @Override
  public List<RowFile> readBack(long txid, Path scratchFolder) throws IOException {
    return ModelProcessor.write(
        scratchFolder.resolve("rows"), rowsByTxid.getOrDefault(txid, List.of()));
  }

  @Override
  public Set<Long> heldTxids() {
    return Set.copyOf(rowsByTxid.keySet());
  }

  private void add(long txid, List<Model.Row> rows) {
    rows.forEach(row -> rowsByTxid.computeIfAbsent(txid, absent -> new ArrayList<>()).add(row));
  }
}
