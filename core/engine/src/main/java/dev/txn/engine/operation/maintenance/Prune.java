package dev.txn.engine.operation.maintenance;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import dev.txn.engine.keyed.UndoFiles;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.statedir.WriterLock;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs {@code txn prune}, which deletes kept input, lookup files and undo files. It writes nothing,
 * and so works on a full disk.
 */
public final class Prune {
  private Prune() {}

  /** The number of transactions whose files were deleted, and the bytes freed. */
  public record Result(long transactions, long bytes) {}

  @SuppressWarnings("try") // The lock only has to be held.
  public static Result execute(CommandTarget target, long before, Confirmation confirmation) {
    StateFolder state = target.existingState();
    try (WriterLock lock = target.context().awaitLock(state::lock);
        TransactionLog log = state.openForReading()) {
      long end = Math.min(before, log.totals().oldestUnfinished());
      // An unfinished replay or rewind still needs the undo files of its transactions.
      long endOfUndo = log.stepsLeft().mapToLong(Intent.Step::txid).reduce(end, Math::min);
      Map<Path, Long> doomed = new HashMap<>();
      state.staging().kept().list().stream()
          .filter(entry -> entry.txid() < end)
          .forEach(entry -> doomed.put(entry.folder(), entry.txid()));
      new UndoFiles(state.staging().undoFolder())
          .list().stream()
              .filter(entry -> entry.txid() < endOfUndo)
              .forEach(entry -> doomed.put(entry.file(), entry.txid()));
      List<Path> paths =
          Stream.concat(
                  doomed.keySet().stream(), state.staging().lookups().unusedFrom(end, log).stream())
              .toList();
      long bytes = 0;
      for (Path path : paths) {
        bytes += Folders.size(path);
      }
      if (!paths.isEmpty()) {
        confirmation.require(
            List.of(
                "Pruning drops "
                    + new ByteSize(bytes)
                    + " of kept input, lookup files and undo. A replay before transaction "
                    + end
                    + " then needs the source, and with a state output must start at the first."));
      }
      for (Path path : paths) {
        Folders.delete(path);
      }
      return new Result(Set.copyOf(doomed.values()).size(), bytes);
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot prune", e);
    }
  }
}
