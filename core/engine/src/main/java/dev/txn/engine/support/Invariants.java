package dev.txn.engine.support;

/**
 * Checks invariants. The checks stay on in production, since stopping is better than doing damage.
 */
public final class Invariants {
  private Invariants() {}

  /** Throws unless {@code condition} holds. */
  public static void verify(boolean condition, String broken) {
    if (!condition) {
      throw new IllegalStateException(broken);
    }
  }
}
