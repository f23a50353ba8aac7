package dev.txn.cli.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/**
 * One version of a pipeline file with streams, and what it must make of its input. The stream
 * {@code log} has new rows, and each file of another is a complete batch.
 *
 * @param rejects whether the column {@code a} is a bigint, and so rejects a letter
 * @param replaces whether complete batches replace the rows of the output {@code lake}
 */
record Mirror(boolean rejects, boolean dedupes, boolean replaces, int factor) {
  static final List<String> STREAMS = List.of("log", "x", "y");

  /** One record. The op {@code d} deletes its key. */
  record Row(int id, String op, String a, long n) {
    static Row any(Random random) {
      return new Row(
          random.nextInt(3),
          random.nextInt(4) == 0 ? "d" : "i",
          random.nextInt(7) == 0 ? "x" : "1",
          1 + random.nextInt(4));
    }

    String line() {
      return "{\"id\":%d,\"op\":\"%s\",\"a\":\"%s\",\"n\":%d}\n".formatted(id, op, a, n);
    }
  }

  /**
   * One stream's records in one transaction. {@code isRepeat} is the engine's word, which only
   * outputs that append depend on.
   */
  record Batch(List<Row> rows, boolean isRepeat) {}

  /** The row of a key. */
  record Held(long n, boolean isFlagged) {}

  static Mirror any(Random random) {
    return new Mirror(random.nextBoolean(), random.nextBoolean(), random.nextInt(4) > 0, 1);
  }

  Mirror edited(Random random) {
    return switch (random.nextInt(3)) {
      case 0 -> new Mirror(!rejects, dedupes, replaces, factor);
      case 1 -> new Mirror(rejects, dedupes, !replaces, factor);
      default -> new Mirror(rejects, dedupes, replaces, factor + 1);
    };
  }

  String yaml() {
    return """
    name: p
    retry: {attempts: 1}
    on_bad_record: reject
    keep: {input: 7d}
    coordinator: {type: files, path: "in/{stream}/*", settle: 0s}
    emitter: {type: jsonl, complete: true, columns: {id: bigint, op: varchar, a: %s, n: bigint}}
    streams:
      log: {complete: false}
    %s
    outputs:
      gone: {%4$s, %3$s}
      kept: {%4$s, %3$s, deletes: flag}
      lake: {type: fallible, path: "lake/{stream}", %3$s, on_complete: %5$s}
    """
        .formatted(
            rejects ? "bigint" : "varchar",
            dedupes ? "dedupe: {key: [id, n]}" : "",
            "sql: 'select id, n * " + factor + " as n, op from batch'",
            "type: state, table: '{stream}', key: id, merge: {n: sum}, delete_when: \"op = 'd'\"",
            replaces ? "replace" : "append");
  }

  /** What the three outputs hold of a stream after one clean run, worked out record by record. */
  Map<String, Object> outputsAfter(String stream, List<Batch> batches) {
    boolean isComplete = !stream.equals("log");
    List<String> lake = new ArrayList<>();
    Map<Integer, Held> kept = new TreeMap<>();
    Set<List<Object>> seen = new HashSet<>();
    for (Batch batch : batches) {
      seen.removeIf(key -> isComplete);
      List<Row> good =
          batch.rows().stream().filter(row -> !rejects || !row.a().equals("x")).toList();
      List<Row> rows =
          good.stream().filter(row -> seen.add(List.of(row.id(), row.n())) || !dedupes).toList();
      if (rows.isEmpty()) {
        continue;
      }
      lake.removeIf(row -> isComplete && replaces);
      if (replaces || !batch.isRepeat()) {
        rows.forEach(row -> lake.add(row.id() + "=" + row.n() * factor));
      }
      if (isComplete && good.size() == batch.rows().size()) {
        kept.replaceAll(
            (id, held) ->
                rows.stream().anyMatch(row -> row.id() == id) ? held : new Held(held.n(), true));
      }
      merge(rows, isComplete, kept);
    }
    Map<Integer, Held> gone = new TreeMap<>(kept);
    gone.values().removeIf(Held::isFlagged);
    // An output promises no order among the rows of a transaction.
    return Map.of("lake", lake.stream().sorted().toList(), "kept", kept, "gone", gone);
  }

  private void merge(List<Row> rows, boolean isComplete, Map<Integer, Held> table) {
    Set<Integer> written = new HashSet<>();
    for (Row row : rows) {
      if (row.op().equals("d")) {
        table.computeIfPresent(row.id(), (id, held) -> new Held(held.n(), true));
      } else {
        boolean isFirst = written.add(row.id());
        Held held = table.get(row.id());
        boolean adds = held != null && !held.isFlagged() && !(isComplete && isFirst);
        table.put(row.id(), new Held(row.n() * factor + (adds ? held.n() : 0), false));
      }
    }
  }
}
