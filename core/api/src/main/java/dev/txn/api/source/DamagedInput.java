package dev.txn.api.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import org.jspecify.annotations.Nullable;

/**
 * Reports that one input of a batch cannot be read to its end, whatever its records hold, such as a
 * truncated compressed file. Until the transaction is prepared, the engine offers the input to
 * {@link Coordinator#leaveOut}.
 */
public class DamagedInput extends TxnException {
  private static final long serialVersionUID = 1;

  private final String input;

  /** {@code input} is the {@link ByteInput#name}, and {@code defect} follows it in the message. */
  public DamagedInput(String input, String defect, @Nullable Throwable cause) {
    this(input, defect, "put the whole file in its place, and run the same command again", cause);
  }

  /** A defect that needs another remedy than a whole file. */
  public DamagedInput(String input, String defect, String hint, @Nullable Throwable cause) {
    super(ErrorCode.DAMAGED_INPUT, input + " " + defect, hint, cause);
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

  @Override
  public String hint() {
    return requireNonNull(super.hint());
  }
}
