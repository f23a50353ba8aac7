package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Delivery;
import java.io.IOException;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** A destination that only runs deliver to, and that holds them to their order. */
final class Table extends Remote {
  final String name;
  final SortedMap<Long, List<Long>> rowsByTxid = new TreeMap<>();
  private final Disk disk;

  Table(String name, Chance chance, Disk disk) {
    super(chance);
    this.name = name;
    this.disk = disk;
  }

  @Override
  Runnable changeOf(CommitGroup.Action action, Delivery delivery) throws IOException {
    assertThat(delivery.txid())
        .as("commits come in order")
        .isEqualTo(disk.survivingLog().totals().oldestUnfinished());
    List<Long> rows = rowsOf(delivery, Long.class);
    return () -> {
      assertThat(rowsByTxid.tailMap(delivery.txid()))
          .as("%s gets each transaction once, in order", name)
          .isEmpty();
      rowsByTxid.put(delivery.txid(), rows);
    };
  }
}
