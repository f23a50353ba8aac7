package dev.txn.api.output;

import java.util.Locale;

/** How a keyed output combines a column's new value with the one that it holds. */
public enum Merge {
  /** The total. It ignores NULL, as do {@link #MIN} and {@link #MAX}. */
  SUM,
  MIN,
  MAX,
  /** The value that came first, even if that is NULL. */
  FIRST,
  /** The value that came last, even if that is NULL. */
  LAST;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
