package dev.txn.api.source;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import org.jspecify.annotations.Nullable;

/**
 * Reports that one input of a batch cannot be read to its end with any settings, such as a
 * truncated compressed file. Until the transaction is prepared, the engine offers the input to
 * {@link Coordinator#leaveOut}.
 */
public class DamagedInput extends TxnException {
  private static final long serialVersionUID = 1;

  private final String input;

  /** {@code input} is the {@link ByteInput#name}, and {@code defect} follows it in the message. */
  public DamagedInput(String input, String defect, @Nullable Throwable cause) {
    super(
        ErrorCode.DAMAGED_INPUT,
        input + " " + defect,
        "put the whole file in its place, and run the same command again",
        cause);
    this.input = input;
  }

  /** The {@link ByteInput#name} of the input. */
  public String input() {
    return input;
  }

  /** What is wrong with the input: the message without its name. */
  public String defect() {
    return getMessage().substring(input.length() + 1);
  }
}
