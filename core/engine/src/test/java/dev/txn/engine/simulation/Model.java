package dev.txn.engine.simulation;

import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.source.NumberRange;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.support.json.Json;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What the outputs should hold, worked out in the plainest way. A row is a number under one version
 * of the SQL.
 */
final class Model {
  static final Keying KEYING =
      new Keying(List.of("k"), Map.of("total", Merge.SUM, "first", Merge.FIRST));
  static final List<ResultColumn> COLUMNS =
      Stream.of("k", "total", "first", "last")
          .map(name -> new ResultColumn(name, "HUGEINT"))
          .toList();

  record Row(long n, long version) {}

  record Total(long k, long total, long first, long last) {
    Total then(Total next) {
      return new Total(k, total + next.total, first, next.last);
    }
  }

  private Model() {}

  /**
   * Each version leaves other numbers out, so that a replay also empties and fills transactions.
   */
  static List<Row> rows(NumberRange range, long version) {
    return LongStream.range(range.from(), range.to())
        .filter(n -> (n + version) % 4 != 0)
        .mapToObj(n -> new Row(n, version))
        .toList();
  }

  static SortedMap<Long, Total> totals(Collection<Row> rows) {
    SortedMap<Long, Total> totals = new TreeMap<>();
    for (Row row : rows) {
      long value = row.n() * 100 + row.version();
      totals.merge(row.n() % 3, new Total(row.n() % 3, value, value, value), Total::then);
    }
    return totals;
  }

  /** The rows of a {@code state} output. */
  static SortedMap<Long, Total> totalsIn(TransactionLog log, String output) {
    SortedMap<Long, Total> totals = new TreeMap<>();
    log.tables()
        .find(output)
        .ifPresent(
            table ->
                log.tables()
                    .forEachRow(
                        table,
                        row -> {
                          JsonNode values = Json.read(row, JsonNode.class);
                          totals.put(
                              values.get(0).asLong(),
                              new Total(
                                  values.get(0).asLong(),
                                  values.get(1).asLong(),
                                  values.get(2).asLong(),
                                  values.get(3).asLong()));
                        }));
    return totals;
  }
}
