package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.RowFile;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A destination with a mark. Its commits can fail, land unannounced, or land long after they
 * failed.
 */
final class Table implements MarkingCommitter {
  final String name;
  final SortedMap<Long, List<Long>> rowsByTxid = new TreeMap<>();
  private final Chance chance;
  private final Disk disk;
  private final List<Runnable> inFlight = new ArrayList<>();
  private Mark mark;

  Table(String name, Chance chance, Disk disk) {
    this.name = name;
    this.chance = chance;
    this.disk = disk;
  }

  /** Lets a commit that was given up arrive after all. */
  void perhapsLandLate() {
    if (!inFlight.isEmpty() && chance.random.nextInt(6) == 0) {
      inFlight.remove(0).run();
    }
  }

  @Override
  public Optional<Mark> recoverMark() throws IOException {
    chance.step("in recoverMark");
    if (chance.strikes("recoverMark fails")) {
      throw new IOException("the table is away");
    }
    return Optional.ofNullable(mark);
  }

  @Override
  public void commit(Delivery delivery) throws IOException {
    chance.step("before a commit");
    assertThat(delivery.txid())
        .as("commits come in order")
        .isEqualTo(disk.survivingLog().progress().oldestUnfinished());
    List<Long> rows = new ArrayList<>();
    for (RowFile file : delivery.rows().files()) {
      assertThat(file.path()).as("a staged file lasts until it is committed").exists();
      Files.readAllLines(file.path()).forEach(line -> rows.add(Long.valueOf(line)));
    }
    if (chance.strikes("commit is refused")) {
      throw new TxnException(
          chance.random.nextBoolean() ? Fault.PASSING : Fault.PERMANENT, "the table is full");
    } else if (chance.strikes("commit lands late")) {
      inFlight.add(() -> compareAndSet(delivery, rows));
      throw new IOException("the connection dropped");
    } else if (!compareAndSet(delivery, rows)) {
      throw new TxnException(Fault.STATE_MISMATCH, "another mark");
    }
    chance.step("after a commit");
    if (chance.strikes("commit is not acknowledged")) {
      throw new IOException("the connection dropped");
    }
  }

  private boolean compareAndSet(Delivery delivery, List<Long> rows) {
    if (!Objects.equals(mark, delivery.expected())) {
      return false;
    }
    assertThat(rowsByTxid.tailMap(delivery.txid()))
        .as("%s gets each transaction once, in order", name)
        .isEmpty();
    rowsByTxid.put(delivery.txid(), rows);
    mark = delivery.mark();
    return true;
  }
}
