package dev.txn.plugins.files.drop;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.TxnException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Lets independent steps go on after one has failed, and keeps the first failure. */
public final class FirstFailure {
  private @Nullable Exception first;

  /** A step whose failure does not stop the others. */
  public interface Step {
    void run() throws IOException;
  }

  public void attempt(Step step) {
    try {
      step.run();
    } catch (IOException | TxnException e) {
      first = requireNonNullElse(first, e);
    }
  }

  public void rethrow() throws IOException {
    if (first instanceof IOException io) {
      throw io;
    } else if (first != null) {
      throw (TxnException) first;
    }
  }
}
