package dev.txn.engine.pipeline;

import java.util.Locale;

/** What a pipeline promises about its input. */
public enum Mode {
  /** A retry reads the same input, and several transactions process at once. */
  BASIC,
  /** A retry may read other input. Each transaction starts where the last prepared one ended. */
  OPAQUE,
  /** There is no retry: a transaction that fails is skipped. */
  NON_TRANSACTIONAL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
