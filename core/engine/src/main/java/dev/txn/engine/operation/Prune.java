package dev.txn.engine.operation;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import dev.txn.engine.log.KeptInput;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.WriterLock;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.util.List;

/** {@code txn prune}: drops kept input. It only deletes, and so works on a full disk. */
public final class Prune {
  private Prune() {}

  /** How many transactions lost their kept input, and how much room that made. */
  public record Result(long transactions, long bytes) {}

  @SuppressWarnings("try") // The lock only has to be held.
  public static Result execute(Target target, long before, Confirmation confirmation) {
    StateFolder state = target.existingState();
    try (WriterLock lock = state.lock();
        TransactionLog log = state.openForReading()) {
      long end = Math.min(before, log.progress().oldestUnfinished());
      List<KeptInput.Entry> doomed =
          state.staging().kept().list().stream().filter(entry -> entry.txid() < end).toList();
      long bytes = doomed.stream().mapToLong(KeptInput.Entry::bytes).sum();
      if (!doomed.isEmpty()) {
        confirmation.require(
            List.of(
                "Pruning drops "
                    + new ByteSize(bytes)
                    + " of kept input. A replay before transaction "
                    + end
                    + " then needs the source."));
      }
      for (KeptInput.Entry entry : doomed) {
        Folders.delete(entry.folder());
      }
      return new Result(doomed.size(), bytes);
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot prune", e);
    }
  }
}
