package dev.txn.engine.protocol;

import dev.txn.engine.log.Transaction;
import org.jspecify.annotations.Nullable;

/** Hears what happens, each thing only after it is stored. */
public interface RunListener {
  /** A transaction is committed, or skipped. */
  void finished(Transaction transaction);

  /** Something needs attention but stops nothing. Any thread may call it. */
  void warning(String message, @Nullable String hint);
}
