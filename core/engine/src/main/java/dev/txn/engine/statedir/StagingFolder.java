package dev.txn.engine.statedir;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.KeptInput;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** Manages the state's staging folder, which has one folder of files for each attempt. */
public record StagingFolder(Path root) {
  /**
   * Creates a staging folder in the system's temporary folder, for a command that does not change
   * the state.
   */
  public static StagingFolder temporary() {
    try {
      return new StagingFolder(Files.createTempDirectory("txn-"));
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot make a temporary folder", e);
    }
  }

  /**
   * Returns a folder name that no other attempt has had. The txid and attempt number alone are not
   * unique: an opaque txid can be planned again while a cancelled attempt at it is still writing.
   */
  public Path newFolder(Attempt attempt, UUID unique) {
    return root.resolve(attempt.txid() + "-" + attempt.number() + "-" + unique);
  }

  /** The folder with a prepared transaction's files. */
  public Path folderOf(Prepared prepared) {
    return root.resolve(prepared.folder());
  }

  /** Returns the kept input, which outlives the attempts' folders. */
  public KeptInput kept() {
    return new KeptInput(root.resolveSibling("kept"));
  }

  /** Returns the folder in which {@code state} outputs keep their before-images. */
  public Path undoFolder() {
    return root.resolveSibling("undo");
  }

  public KeptLookups lookups() {
    return new KeptLookups(root.resolveSibling("lookups"));
  }

  /**
   * Moves a prepared transaction's kept input out of its staging folder, unless it has been moved
   * already.
   */
  public void keepInputOf(Transaction prepared) throws IOException {
    Path waiting = KeptInput.inAttempt(folderOf(prepared.requirePrepared()));
    if (Files.isDirectory(waiting)) {
      kept().add(prepared, waiting);
    } else if (Files.isDirectory(kept().root())) {
      // The process that moved the input may have died before it synced the move.
      Durable.sync(kept().root());
    }
  }

  /**
   * Like {@link #keepInputOf}, for a transaction that a replay has read again. The new input
   * replaces the old.
   */
  public void replaceKeptInput(Transaction amended) throws IOException {
    if (Files.isDirectory(KeptInput.inAttempt(folderOf(amended.requirePrepared())))) {
      kept().remove(amended.txid());
    }
    keepInputOf(amended);
  }

  /**
   * Lists the kept input once, and returns a function that finds a transaction's folder of kept
   * input.
   */
  public Function<Transaction, Optional<Path>> findKeptInput() {
    Map<Long, Path> folders = new HashMap<>();
    try {
      kept().list().forEach(entry -> folders.put(entry.txid(), entry.folder()));
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot read the kept input", e);
    }
    return transaction ->
        Optional.ofNullable(transaction.prepared())
            .flatMap(
                prepared ->
                    Optional.of(KeptInput.inAttempt(folderOf(prepared)))
                        .filter(Files::isDirectory)
                        .or(() -> Optional.ofNullable(folders.get(transaction.txid()))));
  }

  /** Where SQL puts what does not fit in memory. */
  public Path spillFolder() {
    return root.resolve("spill");
  }

  /** Creates the root folder durably, if it does not exist. */
  public void create() throws IOException {
    Files.createDirectories(root);
    Durable.sync(requireNonNull(root.getParent()));
  }

  /**
   * Deletes an attempt's folder. What cannot be deleted now is left for the next {@link #sweep}.
   */
  public void discard(Path folder, Consumer<String> warn) {
    try {
      Folders.delete(folder);
    } catch (IOException e) {
      warn.accept(TxnException.of(Fault.PASSING, "cannot delete staged files", e).getMessage());
    }
  }

  /** Deletes every folder that no unfinished work needs. No attempt may be running. */
  public void sweep(TransactionLog log) throws IOException {
    Set<String> needed = log.neededFolders();
    for (Path folder : Folders.list(root)) {
      if (!needed.contains(String.valueOf(folder.getFileName()))) {
        Folders.delete(folder);
      }
    }
  }
}
