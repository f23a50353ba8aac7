package dev.txn.engine.pipeline;

import java.util.Locale;

/** Says what a retry of a transaction reads. It is the {@code mode} key of the pipeline file. */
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
