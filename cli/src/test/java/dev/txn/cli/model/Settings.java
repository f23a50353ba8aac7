package dev.txn.cli.model;

import dev.txn.engine.pipeline.Definition;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One version of the model's pipeline file.
 *
 * @param numbers those of the columns a and b that are bigint, and so reject a letter
 * @param dedupe the key column; empty for none
 * @param factor what the SQL multiplies n by
 */
record Settings(Set<String> numbers, String dedupe, int factor) {

  static Settings any(Random random) {
    return new Settings(anyNumbers(random), anyDedupe(random), 1);
  }

  Settings edited(Random random) {
    return switch (random.nextInt(6)) {
      case 0 -> new Settings(anyNumbers(random), dedupe, factor);
      case 1, 2 -> new Settings(Set.of(numbers.contains("a") ? "b" : "a"), dedupe, factor);
      case 3, 4 ->
          withDedupe(
              List.of(dedupe.isEmpty() ? "b" : "", dedupe.equals("a") ? "b" : "a")
                  .get(random.nextInt(2)));
      default -> new Settings(numbers, dedupe, factor + 1);
    };
  }

  Settings withDedupe(String key) {
    return new Settings(numbers, key, factor);
  }

  /** The part that a transaction's rejects and duplicates depend on, as the log has it. */
  static Settings storedIn(Definition definition) {
    return new Settings(
        Stream.of("a", "b")
            .filter(name -> definition.columns().get(name).equals("bigint"))
            .collect(Collectors.toSet()),
        definition.dedupeKey().map(key -> key.substring(1, 2)).orElse(""),
        1);
  }

  boolean rejects(Event event) {
    return numbers.stream().anyMatch(column -> event.valueOf(column).equals("x"));
  }

  /** The sum {@code ids} has a bit for each record, so it shows which ones a total has counted. */
  String yaml() {
    return """
    name: p
    retry: {attempts: 1}
    max_pending: 2
    on_bad_record: reject
    keep: {input: 7d}
    coordinator: {type: files, path: "in/*", settle: 0s, batch_files: 1}
    emitter:
      type: jsonl
      columns: {id: bigint, a: %s, b: %s, k: json, n: bigint}
    %s
    outputs:
      all: {type: fallible, path: all, sql: "select id, n * %4$d as n from batch"}
      totals:
        type: state
        sql: select k, sum(n * %4$d) as n, sum(1::hugeint << id) as ids from batch group by k
        key: [k]
        merge: {n: sum, ids: sum}
    """
        .formatted(
            typeOf("a"),
            typeOf("b"),
            dedupe.isEmpty() ? "" : "dedupe: {key: [" + dedupe + "]}",
            factor);
  }

  private String typeOf(String column) {
    return numbers.contains(column) ? "bigint" : "varchar";
  }

  private static Set<String> anyNumbers(Random random) {
    return List.of(
            Set.<String>of(), Set.of("a"), Set.of("b"), Set.of("a"), Set.of("b"), Set.of("a", "b"))
        .get(random.nextInt(6));
  }

  private static String anyDedupe(Random random) {
    return List.of("", "", "a", "b").get(random.nextInt(4));
  }
}
