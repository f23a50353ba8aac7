package dev.txn.engine.operation.session;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.util.List;

/** Asks the user before something is dropped or replaced. */
public interface Confirmation {
  /** Whether the user agrees to the {@code consequences}, which are one sentence each. */
  boolean allows(List<String> consequences);

  /** Throws unless the user agrees. */
  default void require(List<String> consequences) {
    if (!allows(consequences)) {
      throw new TxnException(
          ErrorCode.UNCONFIRMED,
          String.join(" ", consequences) + " This was not done.",
          "to go ahead, add --yes");
    }
  }
}
