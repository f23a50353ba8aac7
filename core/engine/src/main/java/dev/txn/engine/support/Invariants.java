package dev.txn.engine.support;

/** Checks that stay on in production, where stopping is better than doing damage. */
public final class Invariants {
  private Invariants() {}

  /** Throws unless {@code condition} holds. */
  public static void verify(boolean condition, String broken) {
    if (!condition) {
      throw new IllegalStateException(broken);
    }
  }
}
