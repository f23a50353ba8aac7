package dev.txn.engine.model;

import dev.txn.api.output.Mark;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records a replay or a rewind that has been decided, and how many of its steps are done. If the
 * command is interrupted, the next writer finishes the steps.
 *
 * @param command "replay" or "rewind"
 * @param newInput the txids whose kept input must be replaced with what the replay read
 */
public record Intent(String command, long steps, long done, List<Long> newInput) {
  /** What a step does to an output. */
  public enum Action {
    DELIVER,
    REPLACE,
    /** Replaces the transaction's rows with none. */
    REMOVE,
    /** Undoes the newest transaction of a keyed output. */
    UNDO,
    /** Empties a {@code state} output, which needs no before-images. */
    CLEAR
  }

  /**
   * One atomic change to one output.
   *
   * @param mark the mark that the output shows after the step
   * @param folder the folder in {@code StagingFolder} that holds the rows. It is null, as are
   *     {@code whole} and {@code sent}, if the step only removes rows
   * @param whole all the rows of the transaction that the output holds after the step
   * @param sent the rows to send: the part of {@code whole} that the output lacked
   */
  public record Step(
      Action action,
      long txid,
      String output,
      Mark mark,
      @Nullable String folder,
      @Nullable StagedOutput whole,
      @Nullable StagedOutput sent) {
    public static Step withoutRows(Action action, long txid, String output, Mark mark) {
      return new Step(action, txid, output, mark, null, null, null);
    }
  }
}
