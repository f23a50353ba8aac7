package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Effect;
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
  Runnable changeOf(CommitGroup.Action action, Delivery delivery) throws IOException {
    if (action == CommitGroup.Action.UNDO) {
      return () -> {
        if (before.containsKey(delivery.txid())) {
          assertThat(before.lastKey()).as("the newest is undone first").isEqualTo(delivery.txid());
          totals.clear();
          totals.putAll(before.remove(delivery.txid()));
        }
      };
    }
    Effect effect = delivery.rows().effect();
    List<StreamModel.Change> rows = rowsOf(delivery, StreamModel.Change.class);
    return () -> {
      if (!rows.isEmpty() || effect.extent() == Effect.Extent.ALL) {
        assertThat(before.tailMap(delivery.txid()))
            .as("rows are merged once, in txid order")
            .isEmpty();
        before.put(delivery.txid(), new TreeMap<>(totals));
        totals.keySet().removeIf(key -> effect.extent() == Effect.Extent.ALL);
        rows.forEach(row -> apply(effect.hasOps() ? row.op() : "merge", row.values()));
      }
    };
  }

  private void apply(String op, Model.Total row) {
    switch (op) {
      case "delete" -> totals.remove(row.k());
      case "replace" -> totals.put(row.k(), row);
      default -> totals.merge(row.k(), row, Model.Total::then);
    }
  }

  @Override
  public void undo(Delivery delivery) throws IOException {
    change(CommitGroup.Action.UNDO, delivery);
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
