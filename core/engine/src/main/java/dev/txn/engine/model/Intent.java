package dev.txn.engine.model;

import dev.txn.api.output.Mark;
import dev.txn.engine.statedir.StagingFolder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A replay or a rewind that is decided, and is carried out step by step. Whoever writes next
 * finishes it.
 *
 * @param command "replay" or "rewind"
 * @param newInput the transactions whose kept input is to be swapped for what the replay read
 */
public record Intent(String command, long steps, long done, List<Long> newInput) {
  /** What a step does to an output. */
  public enum Action {
    DELIVER,
    REPLACE,
    /** Replaces the transaction's rows with none. */
    REMOVE,
    /** Takes the newest transaction of a keyed output back. */
    UNDO,
    /** Takes every transaction of a {@code state} output back, which needs no undo. */
    CLEAR
  }

  /**
   * One atomic change to one output.
   *
   * @param mark what the output shows afterwards
   * @param folder the one in {@link StagingFolder} that has the rows; null, as are the rows, if the
   *     step takes rows away
   * @param whole what the output then has of the transaction
   * @param sent the part of it that it lacked
   */
  public record Step(
      Action action,
      long txid,
      String output,
      Mark mark,
      @Nullable String folder,
      @Nullable StagedOutput whole,
      @Nullable StagedOutput sent) {
    public static Step takingAway(Action action, long txid, String output, Mark mark) {
      return new Step(action, txid, output, mark, null, null, null);
    }
  }
}
