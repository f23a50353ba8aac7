package dev.txn.engine.sql;

/** Says how far the order of a query's rows can be relied on, from the best to the worst. */
enum RowOrder {
  /** As in the batch, or as the query sorts them. */
  KEPT,
  /** A row stands for several, and is where the last of them was. It cannot tell the first. */
  OF_LAST_ROWS,
  LOST;

  RowOrder orWorse(RowOrder other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
