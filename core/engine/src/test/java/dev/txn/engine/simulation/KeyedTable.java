package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.output.Delivery;
import dev.txn.api.output.KeyedCommitter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** A keyed destination outside the state, with before-images. */
final class KeyedTable extends Remote implements KeyedCommitter {
  final SortedMap<Long, Model.Total> totals = new TreeMap<>();
  private final NavigableMap<Long, Map<Long, Model.Total>> before = new TreeMap<>();

  KeyedTable(Chance chance) {
    super(chance);
  }

  void drop() {
    totals.clear();
    before.clear();
    loseMark();
  }

  @Override
  public void commit(Delivery delivery) throws IOException {
    List<Model.Total> rows = rowsOf(delivery, Model.Total.class);
    change(
        delivery,
        () -> {
          if (!rows.isEmpty()) {
            assertThat(before.tailMap(delivery.txid()))
                .as("rows are merged once, in txid order")
                .isEmpty();
            before.put(delivery.txid(), new TreeMap<>(totals));
            rows.forEach(row -> totals.merge(row.k(), row, Model.Total::then));
          }
        });
  }

  @Override
  public void undo(Delivery delivery) throws IOException {
    change(
        delivery,
        () -> {
          if (before.containsKey(delivery.txid())) {
            assertThat(before.lastKey())
                .as("the newest is undone first")
                .isEqualTo(delivery.txid());
            totals.clear();
            totals.putAll(before.remove(delivery.txid()));
          }
        });
  }

  @Override
  public Set<Long> undoableTxids() {
    return Set.copyOf(before.keySet());
  }

  @Override
  public void dropUndoBefore(long txid) {
    before.headMap(txid).clear();
  }
}
