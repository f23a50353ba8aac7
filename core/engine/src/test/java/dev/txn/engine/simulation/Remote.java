package dev.txn.engine.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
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

  void change(Delivery delivery, Runnable change) throws IOException {
    chance.step("before a commit");
    if (chance.strikes("commit is refused")) {
      throw new TxnException(
          chance.random.nextBoolean() ? Fault.PASSING : Fault.PERMANENT, "the table is full");
    } else if (chance.strikes("commit lands late")) {
      inFlight.add(() -> compareAndSet(delivery, change));
      throw new IOException("the connection dropped");
    } else if (!compareAndSet(delivery, change)) {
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

  private boolean compareAndSet(Delivery delivery, Runnable change) {
    if (!Objects.equals(mark, delivery.expected())) {
      return false;
    }
    change.run();
    mark = delivery.mark();
    return true;
  }
}
