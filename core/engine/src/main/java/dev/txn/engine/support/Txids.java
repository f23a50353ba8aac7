package dev.txn.engine.support;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Formats sets of txids for messages. */
public final class Txids {
  private static final int MAX_RANGES = 8;

  private Txids() {}

  /** Gives "transaction 3" or "transactions 2 to 5, 9". There must be at least one txid. */
  public static String describe(Collection<Long> txids) {
    List<Long> sorted = txids.stream().distinct().sorted().toList();
    List<String> ranges = new ArrayList<>();
    int next = 0;
    while (next < sorted.size() && ranges.size() < MAX_RANGES) {
      long first = sorted.get(next++);
      long last = first;
      while (next < sorted.size() && sorted.get(next) == last + 1) {
        last = sorted.get(next++);
      }
      ranges.add(first == last ? Long.toString(first) : first + " to " + last);
    }
    return (sorted.size() == 1 ? "transaction " : "transactions ")
        + String.join(", ", ranges)
        + (next < sorted.size() ? " and " + (sorted.size() - next) + " more" : "");
  }
}
