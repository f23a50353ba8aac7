package dev.txn.engine.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.RowFile;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A destination with a mark, whose changes can fail, land unannounced, or land long after they
 * failed.
 */
abstract class Remote implements MarkingCommitter {
  private final Chance chance;
  private final List<Runnable> inFlight = new ArrayList<>();
  private Mark mark;

  Remote(Chance chance) {
    this.chance = chance;
  }

  /** Lets a change that was given up arrive after all. */
  void perhapsLandLate() {
    if (!inFlight.isEmpty() && chance.random.nextInt(6) == 0) {
      inFlight.remove(0).run();
    }
  }

  void loseMark() {
    mark = null;
    inFlight.clear();
  }

  @Override
  public Optional<Mark> recoverMark() throws IOException {
    chance.step("in recoverMark");
    if (chance.strikes("recoverMark fails")) {
      throw new IOException("the table is away");
    }
    return Optional.ofNullable(mark);
  }

  /** A change to one table, under the compare-and-set of its delivery. */
  record Write(Remote table, Delivery delivery, Runnable change) {}

  boolean shows(Mark other) {
    return other.equals(mark);
  }

  /** Reads the delivery's rows, and returns what it does to the table. */
  abstract Runnable changeOf(CommitGroup.Action action, Delivery delivery) throws IOException;

  @Override
  public void commit(Delivery delivery) throws IOException {
    change(CommitGroup.Action.COMMIT, delivery);
  }

  void change(CommitGroup.Action action, Delivery delivery) throws IOException {
    write(List.of(new Write(this, delivery, changeOf(action, delivery))));
  }

  /** Makes all the writes or none. */
  void write(List<Write> writes) throws IOException {
    if (writes.size() > 1) {
      chance.met("a group had several streams");
    }
    chance.step("before a commit");
    if (chance.strikes("commit is refused")) {
      throw new TxnException(
          chance.random.nextBoolean() ? Fault.PASSING : Fault.PERMANENT, "the table is full");
    } else if (chance.strikes("commit lands late")) {
      inFlight.add(() -> compareAndSet(writes));
      throw new IOException("the connection dropped");
    } else if (!compareAndSet(writes)) {
      throw new TxnException(Fault.STATE_MISMATCH, "another mark");
    }
    chance.step("after a commit");
    if (chance.strikes("commit is not acknowledged")) {
      throw new IOException("the connection dropped");
    }
  }

  static <T> List<T> rowsOf(Delivery delivery, Class<T> type) throws IOException {
    List<T> rows = new ArrayList<>();
    for (RowFile file : delivery.rows().files()) {
      assertThat(file.path()).as("a staged file lasts until it is committed").exists();
      Files.readAllLines(file.path())
          .forEach(line -> rows.add(Json.read(line.getBytes(UTF_8), type)));
    }
    return rows;
  }

  private static boolean compareAndSet(List<Write> writes) {
    if (!writes.stream()
        .allMatch(write -> Objects.equals(write.table().mark, write.delivery().expected()))) {
      return false;
    }
    for (Write write : writes) {
      write.change().run();
      write.table().mark = write.delivery().mark();
    }
    return true;
  }
}
