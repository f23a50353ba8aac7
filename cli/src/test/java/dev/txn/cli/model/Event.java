package dev.txn.cli.model;

import java.util.List;
import java.util.Random;

/**
 * One record of the model's input. Its values are few, so that keys meet often. {@code k} is JSON.
 */
record Event(int id, String a, String b, String k, long n) {
  private static final List<String> VALUES =
      List.of("1", "1", "2", "2", "3", "3", "4", "4", "5", "x");
  private static final List<String> KEYS = List.of("5", "\"5\"", "5.0", "[5]", "\"[5]\"");

  static Event any(int id, Random random) {
    return new Event(
        id,
        VALUES.get(random.nextInt(VALUES.size())),
        VALUES.get(random.nextInt(VALUES.size())),
        KEYS.get(random.nextInt(KEYS.size())),
        1 + random.nextInt(99));
  }

  Event withLetterIn(String column) {
    return column.equals("a") ? new Event(id, "x", b, k, n) : new Event(id, a, "x", k, n);
  }

  String valueOf(String column) {
    return column.equals("a") ? a : b;
  }

  String line() {
    return "{\"id\":%d,\"a\":\"%s\",\"b\":\"%s\",\"k\":%s,\"n\":%d}\n".formatted(id, a, b, k, n);
  }
}
