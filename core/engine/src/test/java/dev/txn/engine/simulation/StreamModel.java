package dev.txn.engine.simulation;

import dev.txn.api.output.Effect;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.source.NumberRange;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Deals the numbers out to streams that appear over time, and makes some of them deletes, and some
 * batches complete.
 */
final class StreamModel {
  static final List<String> STREAMS = List.of("a", "b", "c");
  static final List<ResultColumn> COLUMNS =
      Stream.concat(
              Model.COLUMNS.stream(), Stream.of(new ResultColumn(Effect.OP_COLUMN, "VARCHAR")))
          .toList();

  /** What one transaction does to one key. */
  record Change(long k, long total, long first, long last, String op) {
    Model.Total values() {
      return new Model.Total(k, total, first, last);
    }
  }

  /** One stream's part of a transaction. */
  record Batch(String stream, List<Model.Row> rows, boolean isComplete) {
    Effect effect(boolean hasOps) {
      return new Effect(isComplete ? Effect.Extent.ALL : Effect.Extent.PART, hasOps, null);
    }

    /** Each key once, as the engine's SQL stages it. */
    Collection<Change> changes() {
      SortedMap<Long, Model.Total> totals = new TreeMap<>();
      Set<Long> deleted =
          rows.stream()
              .filter(StreamModel::deletes)
              .map(row -> totalOf(row).k())
              .collect(Collectors.toSet());
      rows.forEach(row -> apply(row, totals));
      SortedMap<Long, Change> changes = new TreeMap<>();
      deleted.forEach(key -> changes.put(key, new Change(key, 0, 0, 0, "delete")));
      totals.forEach(
          (key, row) ->
              changes.put(
                  key,
                  new Change(
                      key,
                      row.total(),
                      row.first(),
                      row.last(),
                      deleted.contains(key) ? "replace" : "merge")));
      return changes.values();
    }
  }

  private StreamModel() {}

  /**
   * Every other version makes other batches complete, so that a replay also turns one kind into the
   * other.
   */
  static List<Batch> batches(NumberRange range, long version) {
    Map<String, List<Long>> numbers =
        LongStream.range(range.from(), range.to())
            .boxed()
            .collect(
                Collectors.groupingBy(StreamModel::streamOf, TreeMap::new, Collectors.toList()));
    return numbers.entrySet().stream()
        .map(
            each ->
                new Batch(
                    each.getKey(),
                    Model.rows(range, version).stream()
                        .filter(row -> each.getValue().contains(row.n()))
                        .toList(),
                    each.getValue().stream().anyMatch(n -> (n + version / 2) % 7 % 3 == 1)))
        .toList();
  }

  static void apply(Model.Row row, SortedMap<Long, Model.Total> totals) {
    Model.Total total = totalOf(row);
    if (deletes(row)) {
      totals.remove(total.k());
    } else {
      totals.merge(total.k(), total, Model.Total::then);
    }
  }

  private static String streamOf(long n) {
    return STREAMS.get((int) (n % Math.min(STREAMS.size(), 1 + n / 3)));
  }

  private static boolean deletes(Model.Row row) {
    return (row.n() + row.version()) % 5 == 2;
  }

  private static Model.Total totalOf(Model.Row row) {
    long value = row.n() * 100 + row.version();
    return new Model.Total(row.n() / 4 % 2, value, value, value);
  }
}
