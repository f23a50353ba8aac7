package dev.txn.engine.process.local;

import java.util.ArrayList;
import java.util.List;

/** What has to happen if an attempt is ended early. */
final class Cancellation {
  private final List<Runnable> actions = new ArrayList<>();
  private boolean cancelled;

  synchronized void onCancel(Runnable action) {
    if (cancelled) {
      action.run();
    } else {
      actions.add(action);
    }
  }

  synchronized void cancel() {
    cancelled = true;
    actions.forEach(Runnable::run);
    actions.clear();
  }

  /**
   * Makes sure that no action runs from now on, and says whether the attempt was left to its end.
   */
  synchronized boolean finish() {
    actions.clear();
    return !cancelled;
  }
}
