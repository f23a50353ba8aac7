package dev.txn.engine.simulation;

import dev.txn.api.output.Delivery;
import dev.txn.api.output.ReplacingCommitter;
import dev.txn.api.output.RowFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A destination that can be read back and replaced. Like a database, it would take the same rows
 * twice.
 */
final class RowTable extends Remote implements ReplacingCommitter {
  final SortedMap<Long, List<Model.Row>> rowsByTxid = new TreeMap<>();

  RowTable(Chance chance) {
    super(chance);
  }

  @Override
  public void commit(Delivery delivery) throws IOException {
    List<Model.Row> rows = rowsOf(delivery, Model.Row.class);
    change(delivery, () -> add(delivery.txid(), rows));
  }

  @Override
  public void replace(Delivery delivery) throws IOException {
    List<Model.Row> rows = rowsOf(delivery, Model.Row.class);
    change(
        delivery,
        () -> {
          rowsByTxid.remove(delivery.txid());
          add(delivery.txid(), rows);
        });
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
