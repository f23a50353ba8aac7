package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.source.Coordinator;
import dev.txn.api.source.NumberRange;
import dev.txn.api.source.SourceReader;
import dev.txn.api.source.Store;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Status;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * A growing run of numbers, as a coordinator and an emitter that check the engine's side of the
 * contract.
 */
final class NumberSource implements Coordinator<JsonNode>, SourceReader {

  private final Chance chance;
  private final Disk disk;
  private final boolean opaque;
  private Store store;
  private long available;
  private long seen;
  private long cleanedBefore = 1;
  private Optional<Optional<JsonNode>> readyAfter = Optional.empty();

  record LastPlanned(long txid) {}

  NumberSource(Chance chance, Disk disk, boolean opaque) {
    this.chance = chance;
    this.disk = disk;
    this.opaque = opaque;
  }

  NumberSource openedOver(Store store) {
    this.store = store;
    seen = -1;
    readyAfter = Optional.empty();
    return this;
  }

  static NumberRange range(JsonNode metadata) {
    return Json.read(metadata, NumberRange.class);
  }

  void grow() {
    available += chance.random.nextInt(12);
  }

  long available() {
    return available;
  }

  long cleanedBefore() {
    return cleanedBefore;
  }

  /** What an attempt reads. An opaque one ends somewhere else each time. */
  NumberRange read(JsonNode metadata) {
    NumberRange planned = range(metadata);
    return opaque
        ? new NumberRange(
            planned.from(), Math.min(available, planned.from() + 1 + chance.random.nextInt(4)))
        : planned;
  }

  @Override
  public void refresh() throws IOException {
    chance.step("in refresh");
    assertThat(disk.survivingLog().totals().unfinished()).as("unfinished at refresh").isZero();
    if (chance.strikes("refresh fails")) {
      throw new IOException("the source is away");
    }
    seen = available;
  }

  @Override
  public boolean isReady(JsonNode previous) {
    chance.step("in isReady");
    assertThat(seen).as("isReady comes after refresh").isNotNegative();
    boolean ready = opaque || endOf(previous) < seen;
    readyAfter = ready ? Optional.of(Optional.ofNullable(previous)) : Optional.empty();
    return ready;
  }

  @Override
  public JsonNode initializeTransaction(long txid, JsonNode previous) throws IOException {
    chance.step("in initializeTransaction");
    TransactionLog log = disk.survivingLog();
    assertThat(readyAfter).as("only after isReady").contains(Optional.ofNullable(previous));
    readyAfter = Optional.empty();
    assertThat(log.find(txid)).as("once for each txid").isEmpty();
    assertThat((Object) previous)
        .as("null first, then the newest metadata")
        .isEqualTo(txid == 1 ? null : log.get(txid - 1).metadata());
    assertThat(store.get("last", LastPlanned.class).map(LastPlanned::txid).orElse(0L))
        .as("the store moves with the log")
        .isEqualTo(txid - 1);
    if (opaque && txid > 1) {
      assertThat(log.get(txid - 1).status())
          .as("opaque plans only from a decided end")
          .isNotEqualTo(Status.PLANNED);
    }
    store.put("last", new LastPlanned(txid));
    if (chance.strikes("initializeTransaction fails")) {
      throw new IOException("the source is away");
    }
    long from = endOf(previous);
    return Json.tree(
        new NumberRange(from, opaque ? from : Math.min(seen, from + 1 + chance.random.nextInt(4))));
  }

  @Override
  public void cleanupBefore(long txid) throws IOException {
    chance.step("in cleanupBefore");
    assertThat(txid)
        .as("cleanupBefore is never early")
        .isLessThanOrEqualTo(disk.survivingLog().totals().oldestUnfinished());
    if (chance.strikes("cleanupBefore fails")) {
      throw new IOException("the source is away");
    }
    cleanedBefore = txid;
  }

  @Override
  public void close() {}

  private static long endOf(JsonNode previous) {
    return previous == null ? 0 : range(previous).to();
  }
}
