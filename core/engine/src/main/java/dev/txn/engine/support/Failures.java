package dev.txn.engine.support;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;

/** Turns any exception into a {@link TxnException}, whose {@link Fault} decides on a retry. */
public final class Failures {
  private Failures() {}

  /**
   * Classifies an exception by the rules in {@link TxnException}. An I/O error gets {@code
   * ioFault}.
   */
  public static TxnException classify(Throwable thrown, Fault ioFault) {
    if (thrown instanceof TxnException typed) {
      return typed;
    } else if (thrown instanceof UncheckedIOException unchecked) {
      return classify(requireNonNull(unchecked.getCause()), ioFault);
    } else if (thrown instanceof IOException io) {
      return TxnException.of(ioFault, "I/O error", io);
    } else if (thrown instanceof StoppedException) {
      return new TxnException(
          ErrorCode.STOPPED,
          "stopped on request before the work was done",
          "run the same command again");
    } else if (thrown instanceof OutOfMemoryError) {
      return new TxnException(
          ErrorCode.OUT_OF_MEMORY,
          "Java ran out of memory",
          "lower max_pending or max_record, or give Java more, as in TXN_JAVA_OPTS=-Xmx4g",
          thrown);
    }
    return new TxnException(
        ErrorCode.INTERNAL_ERROR,
        "internal error: " + thrown,
        "this is a bug in txn or in a plugin; please report it with the output of --debug",
        thrown);
  }

  /** The same failure, with its place in front of the message. */
  public static TxnException withPlace(String place, TxnException failure) {
    return new TxnException(
        failure.fault(), place + ": " + failure.getMessage(), failure.hint(), failure);
  }

  /** Whether trying again, with nothing changed, may help. */
  public static boolean isRetryable(TxnException failure) {
    return failure.fault() == Fault.PASSING || failure.fault() == Fault.OUTCOME_UNKNOWN;
  }

  /** Closes a plugin whose work is over. A failure to close it is only a warning. */
  public static void closeOrWarn(AutoCloseable plugin, String name, Consumer<String> warn) {
    try {
      plugin.close();
    } catch (Exception e) {
      warn.accept("closing " + name + " failed: " + classify(e, Fault.PASSING).getMessage());
    }
  }
}
