package dev.txn.engine.statedir;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.storage.DatabaseFiles;
import dev.txn.engine.log.storage.RocksStorage;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * Creates, locks, opens and copies the folder that holds a pipeline's state.
 *
 * <pre>
 * txn-state  the format version and the last synced write
 * log/       RocksDB
 * staging/   a folder for each attempt that is not finished
 * kept/      the input of recent transactions
 * lookups/   the lookup files that they joined
 * undo/      what they overwrote in state outputs
 * logins/    credentials that change with use, which a restore keeps
 * lock       held by the writer
 * succeeded  when a run last ended well
 * caught-up  when the last pass began that left nothing behind
 * runs       how the last runs ended
 * refused    why the last run could not begin, if it could not
 * </pre>
 */
public final class StateFolder {

  private static final int MAX_LINKS = 40;
  private static final String LOGINS = "logins";
  private static final Set<String> BEFORE_CREATION =
      Set.of("lock", LOGINS, "log.new", "txn-state.new", "lost+found");

  private final Path home;
  private final DatabaseFiles files = new DatabaseFiles(this::path);

  public StateFolder(Path path) {
    this.home = path.toAbsolutePath().normalize();
  }

  public static void loadLibrary() {
    RocksStorage.loadLibrary();
  }

  /**
   * Returns the state's current path. A restore moves the old state away, and then moves the new
   * state into its place. Between the two moves, or after a kill between them, the state is the
   * {@link #restoringFolder} folder.
   */
  public Path path() {
    if (Files.exists(home)) {
      return home;
    }
    Path restored = restoringFolder();
    return Files.exists(restored.resolve(DatabaseFiles.VERSION_FILE)) ? restored : home;
  }

  /**
   * Returns the folder's path with symbolic links followed, even if a link's target does not exist
   * at the moment.
   */
  public Path resolveLinks() {
    try {
      Path real = home;
      for (int hops = 0; hops < MAX_LINKS && Files.isSymbolicLink(real); hops++) {
        real =
            requireNonNull(real.getParent())
                .toRealPath()
                .resolve(Files.readSymbolicLink(real))
                .normalize();
      }
      return real;
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot read the state folder", e);
    }
  }

  /** Where a restore builds the new state. It is on the state's own volume. */
  public Path restoringFolder() {
    Path real = resolveLinks();
    return real.resolveSibling(real.getFileName() + ".restoring");
  }

  /** Whether a state was created here, even if it has been damaged since. */
  public boolean exists() {
    return Files.exists(versionFile()) || Files.exists(files.database().resolve("CURRENT"));
  }

  /**
   * Whether the folder is absent, or holds only what a first run leaves before it has created the
   * state.
   */
  public boolean isVacant() {
    try {
      return Folders.list(path()).stream()
          .allMatch(entry -> BEFORE_CREATION.contains(String.valueOf(entry.getFileName())));
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot read the state folder", e);
    }
  }

  /** Whether the pipeline has not run, as opposed to its state being damaged. */
  public boolean isUnused() {
    return !exists() && isVacant();
  }

  public StagingFolder staging() {
    return new StagingFolder(path().resolve(DatabaseFiles.STAGING));
  }

  public Path logins() {
    return path().resolve(LOGINS);
  }

  public LastSuccessFile lastSuccess() {
    return new LastSuccessFile(path().resolve("succeeded"));
  }

  /** When the last pass began that moved all the source's new input. */
  public LastSuccessFile caughtUp() {
    return new LastSuccessFile(path().resolve("caught-up"));
  }

  public RunHistoryFile runHistory() {
    return new RunHistoryFile(path().resolve("runs"));
  }

  public LastRefusalFile lastRefusal() {
    return new LastRefusalFile(path().resolve("refused"));
  }

  /** Creates the folder if necessary, and takes the writer's lock. */
  public WriterLock lock() {
    try {
      finishRestore();
      if (!exists()) {
        if (!isVacant() && !exists()) {
          throw new TxnException(
              ErrorCode.STATE_DAMAGED,
              path() + " is not empty, but holds no state that txn can open",
              "if it was a state, bring a backup back with txn restore; otherwise set \"state\" to"
                  + " a folder of its own");
        }
        Durable.createFolders(path());
        if (Files.getOwner(path()).getName().equals(System.getProperty("user.name"))) {
          Files.setPosixFilePermissions(path(), PosixFilePermissions.fromString("rwx------"));
        }
      }
      return WriterLock.acquire(path().resolve("lock"));
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot write to the state folder", e);
    }
  }

  /** Takes the writer's lock on an existing folder, without checking what the folder holds. */
  public WriterLock lockExisting() throws IOException {
    finishRestore();
    return WriterLock.acquire(path().resolve("lock"));
  }

  @SuppressWarnings("try") // The lock only has to be held.
  private void finishRestore() throws IOException {
    Path found = path();
    if (!found.equals(home)) {
      // A restore that is still running holds this lock, and does the move itself.
      try (WriterLock lock = WriterLock.acquire(found.resolve("lock"))) {
        Files.move(found, resolveLinks(), StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  /**
   * Copies a snapshot of the state into a vacant folder. The copy counts as a state only once it is
   * complete.
   */
  @SuppressWarnings("try") // The lock only has to be held.
  public void copyTo(StateFolder copy) {
    try (WriterLock lock = copy.lock();
        RocksStorage storage = RocksStorage.openForReading(files)) {
      // Copy the files after opening the log, so that every file which the snapshot refers to
      // exists, unless a run has since finished with it.
      for (String needed : new TransactionLog(storage).neededFolders()) {
        Folders.copySkippingDeleted(
            staging().root().resolve(needed), copy.staging().root().resolve(needed));
      }
      Folders.copySkippingDeleted(staging().kept().root(), copy.staging().kept().root());
      Folders.copySkippingDeleted(staging().undoFolder(), copy.staging().undoFolder());
      Folders.copySkippingDeleted(staging().lookups().root(), copy.staging().lookups().root());
      copyLoginsTo(copy);
      storage.copyTo(copy.files, TransactionLog.backupEntries());
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot copy the state to " + copy, e);
    }
  }

  /** Copies each login over the one of the same name. */
  public void copyLoginsTo(StateFolder other) throws IOException {
    for (Path login : Folders.list(logins())) {
      Files.deleteIfExists(other.logins().resolve(login.getFileName()));
    }
    Folders.copySkippingDeleted(logins(), other.logins());
  }

  public long bytesBesidesKeptInput() throws IOException {
    long bytes = 0;
    for (Path entry : Folders.list(path())) {
      bytes += entry.equals(staging().kept().root()) ? 0 : Folders.size(entry);
    }
    return bytes;
  }

  /** Whether a process is writing to the state at this moment. */
  public boolean hasWriter() {
    try {
      return WriterLock.isHeld(path().resolve("lock"));
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot read the state", e);
    }
  }

  /** Opens the log for the holder of the lock. */
  public TransactionLog open(WriterLock lock) {
    verify(lock.isValid(), "the log is opened for writing without the lock");
    try {
      // A restore may have moved the folder here, and have died before it synced that.
      Durable.createFolders(path());
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot write to the state folder", e);
    }
    return openLog(RocksStorage.openForWriting(files));
  }

  /** Creates the log, whole or not at all, for the holder of the lock. */
  public TransactionLog create(WriterLock lock, StateIdentity identity) {
    verify(lock.isValid() && !exists(), "a state is created without the lock, or over another");
    RocksStorage.create(files, TransactionLog.initialEntries(identity));
    return open(lock);
  }

  /**
   * Opens a read-only snapshot of the log. This needs no lock, and works while a writer is running.
   */
  public TransactionLog openForReading() {
    return openLog(RocksStorage.openForReading(files));
  }

  private static TransactionLog openLog(Storage storage) {
    try {
      return new TransactionLog(storage);
    } catch (RuntimeException e) {
      storage.close();
      throw e;
    }
  }

  Path versionFile() {
    return files.versionFile();
  }

  @Override
  public String toString() {
    return path().toString();
  }
}
