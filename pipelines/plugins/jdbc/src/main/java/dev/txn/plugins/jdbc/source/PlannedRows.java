package dev.txn.plugins.jdbc.source;

import dev.txn.api.source.Store;
import dev.txn.plugins.jdbc.window.NumberSet;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records in the coordinator's store which rows have been planned.
 *
 * <p>Every row up to a position called the floor is finished. Above the floor a row may still
 * commit late, so each transaction's rows are listed there, and every poll scans that part again.
 */
final class PlannedRows {
  private static final String KEY = "window";

  private final Store store;
  private final List<Batch> batches = new ArrayList<>();
  private @Nullable List<String> floor;

  /** The floor's position, and the {@link NumberSet} of the txids that have rows above it. */
  public record Stored(@Nullable List<String> floor, String txids) {}

  /**
   * One transaction's rows: their lowest and highest cursor ordinal, their last position, and when
   * they were planned.
   */
  public record Batch(
      long txid, BigDecimal low, BigDecimal high, List<String> last, Instant seenAt) {}

  /** The row ids of one transaction, as the text of a {@link NumberSet}. */
  public record Listed(String rows) {}

  PlannedRows(Store store) {
    this.store = store;
    store
        .get(KEY, Stored.class)
        .ifPresent(
            stored -> {
              floor = stored.floor();
              NumberSet.parse(stored.txids()).stream()
                  .forEach(
                      txid -> batches.add(store.get("batch/" + txid, Batch.class).orElseThrow()));
            });
  }

  @Nullable List<String> floor() {
    return floor;
  }

  List<Batch> batches() {
    return List.copyOf(batches);
  }

  NumberSet rowsOf(Batch batch) {
    return NumberSet.parse(store.get("rows/" + batch.txid(), Listed.class).orElseThrow().rows());
  }

  void add(Batch batch, String rows) {
    batches.add(batch);
    store.put("batch/" + batch.txid(), batch);
    store.put("rows/" + batch.txid(), new Listed(rows));
    save();
  }

  /**
   * Treats every row up to a position as finished, and drops the batches that this covers. {@code
   * ordinal} is the ordinal of the position's cursor.
   */
  void raiseFloor(List<String> position, BigDecimal ordinal) {
    floor = position;
    for (Batch batch : batches()) {
      if (batch.high().compareTo(ordinal) < 0 || batch.last().equals(position)) {
        batches.remove(batch);
        store.delete("batch/" + batch.txid());
        store.delete("rows/" + batch.txid());
      }
    }
    save();
  }

  private void save() {
    store.put(
        KEY, new Stored(floor, NumberSet.of(batches.stream().mapToLong(Batch::txid)).toString()));
  }
}
