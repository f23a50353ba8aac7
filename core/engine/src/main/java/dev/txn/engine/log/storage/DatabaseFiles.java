package dev.txn.engine.log.storage;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Locates the files of a state that RocksDB uses, and builds the error that reports damage to them.
 *
 * @param folder supplies the state folder on each use, since a restore may move the folder
 */
public record DatabaseFiles(Supplier<Path> folder) {
  public static final String VERSION_FILE = "txn-state";
  public static final String STAGING = "staging";
  public static final String DAMAGE_HINT =
      "bring a backup back with txn restore. Without one, move the folder away and run txn adopt;"
          + " all input is then read again";

  Path path() {
    return folder.get();
  }

  public Path versionFile() {
    return path().resolve(VERSION_FILE);
  }

  public Path database() {
    return path().resolve("log");
  }

  /** Where a write that is too large for memory is sorted. */
  Path spillFolder() {
    return path().resolve(STAGING);
  }

  TxnException damaged(String how, @Nullable Exception cause) {
    return new TxnException(
        ErrorCode.STATE_DAMAGED,
        "the state in " + path() + " is damaged: " + how,
        DAMAGE_HINT,
        cause);
  }

  @Override
  public String toString() {
    return path().toString();
  }
}
