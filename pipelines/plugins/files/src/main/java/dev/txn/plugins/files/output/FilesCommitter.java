package dev.txn.plugins.files.output;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CompactingCommitter;
import dev.txn.api.output.Compaction;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.FileLayout;
import dev.txn.api.output.Mark;
import dev.txn.api.output.PurgingCommitter;
import dev.txn.api.output.QueryableCommitter;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.SupersedingCommitter;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Commits rows to a folder in three steps. The rows are written and synced under hidden names. The
 * mark file is replaced, which is the commit. Then {@link MarkPublisher} carries out the renames
 * that the mark file lists.
 *
 * <p>A hidden file that is gone counts as delivered, so a consumer may take files away at any
 * moment and never gets a file twice.
 *
 * <p>A complete delivery moves the files of earlier transactions into the hidden folder, where they
 * stay for undo.
 */
final class FilesCommitter
    implements SupersedingCommitter, CompactingCommitter, QueryableCommitter, PurgingCommitter {
  private final Path folder;
  private final OutputNames names;
  private final MarkPublisher publisher;
  private final OutputFileIndex fileIndex;
  private final KeptFiles keptFiles;
  private final FolderStore store;
  private final MergedFiles mergedFiles;
  private final CommitterContext context;
  private final Path hiddenFolder;

  FilesCommitter(Path folder, FileLayout layout, CommitterContext context) {
    this.context = context;
    this.folder = folder;
    this.names = new OutputNames(context.pipelineName());
    this.publisher = new MarkPublisher(folder, names);
    this.fileIndex = publisher.fileIndex();
    this.keptFiles = new KeptFiles(folder, names);
    this.store = new FolderStore(folder, names, publisher);
    this.mergedFiles = new MergedFiles(store, names, fileIndex, layout, context);
    this.hiddenFolder = folder.resolve(names.hiddenFolder());
  }

  @Override
  public Optional<Mark> recoverMark() throws IOException {
    if (peekMark().isEmpty()) {
      return Optional.empty();
    }
    try (FileChannel lock = publisher.openLock()) {
      lock.lock();
      return publisher.recover();
    }
  }

  @Override
  public Optional<Mark> peekMark() {
    return publisher.read().map(MarkFile::mark);
  }

  @Override
  public boolean hasLocalMark() {
    return true;
  }

  @Override
  public void commit(Delivery delivery) throws IOException {
    if (FileChanges.isComplete(delivery)) {
      recoverMark();
      mergedFiles.splitAround(delivery.txid());
    }
    commit(delivery, FileChanges.ofCommit(delivery, fileIndex, names));
  }

  @Override
  public void replace(Delivery delivery) throws IOException {
    // The list of kept files is right only once the last delivery's moves are done.
    recoverMark();
    mergedFiles.splitAround(delivery.txid());
    commit(delivery, FileChanges.ofReplacement(delivery, fileIndex, names, keptFiles.list()));
  }

  @Override
  public void dropUndoBefore(long txid) throws IOException {
    if (keptFiles.hasAnyBefore(txid)) {
      try (FileChannel lock = publisher.openLock()) {
        lock.lock();
        publisher.recover();
        keptFiles.deleteBefore(txid);
      }
    }
  }

  @Override
  public Set<Long> heldTxids() throws IOException {
    return mergedFiles.heldTxids();
  }

  private void commit(Delivery delivery, FileChanges changes) throws IOException {
    if (delivery.expected() == null) {
      try {
        Durable.createFolders(hiddenFolder);
      } catch (IOException e) {
        throw cannotWrite(e);
      }
    } else if (!publisher.hasMarkFile()) {
      throw publisher.unexpectedMark();
    }
    try (FileChannel lock = publisher.openLock()) {
      lock.lock();
      if (!publisher.recover().equals(Optional.ofNullable(delivery.expected()))) {
        throw publisher.unexpectedMark();
      }
      publisher.commit(writeHidden(delivery, changes));
    }
  }

  @Override
  public List<RowFile> readBack(long txid, Path scratchFolder) throws IOException {
    return mergedFiles.readBack(txid, scratchFolder, () -> readSingleFiles(txid, scratchFolder));
  }

  @Override
  public Compaction.Result compact(Compaction request) throws IOException {
    Optional<Mark> mark = request.isDryRun() ? peekMark() : recoverMark();
    return mark.isEmpty() ? Compaction.Result.NONE : mergedFiles.compact(request);
  }

  @Override
  public List<Leftover> purge() throws IOException {
    if (recoverMark().isPresent()) {
      mergedFiles.deleteLeftovers();
      store.purgeFolders();
    }
    return List.of();
  }

  @Override
  public Optional<String> selectAll(Path scratchFolder, List<ResultColumn> columns)
      throws IOException {
    return new FolderQuery(store, fileIndex, context).selectAll(columns);
  }

  private List<RowFile> readSingleFiles(long txid, Path scratchFolder) throws IOException {
    Map<String, Path> pending = publisher.pendingFiles();
    List<RowFile> files = new ArrayList<>();
    for (Map.Entry<String, OutputNames.Named> each : fileIndex.find(txid).entrySet()) {
      Path file = folder.resolve(each.getKey());
      Path hiddenFile = pending.get(each.getKey());
      if (hiddenFile != null) {
        try {
          // A copy, because a run may rename the hidden file before the engine reads it.
          file =
              Files.copy(
                  hiddenFile,
                  scratchFolder.resolve("pending-" + files.size()),
                  StandardCopyOption.REPLACE_EXISTING);
        } catch (NoSuchFileException e) {
          // A run has just given it its visible name.
        }
      }
      files.add(each.getValue().toRowFile(file));
    }
    return files;
  }

  @Override
  public void probe() {
    Path existing = folder;
    while (!Files.exists(existing)) {
      existing = requireNonNull(existing.getParent());
    }
    if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw new TxnException(
          ErrorCode.PERMISSION_DENIED,
          existing + " is not a folder that can be written to",
          "change \"path\", or that folder's permissions");
    }
  }

  /**
   * Writes and syncs the rows and the next mark file under hidden names. If this fails, nothing
   * visible has changed.
   */
  private MarkFile writeHidden(Delivery delivery, FileChanges changes) {
    try {
      deletePending();
      List<MarkFile.Rename> renames = new ArrayList<>();
      List<String> visible = names.of(delivery.txid(), delivery.rows().files());
      publisher.requireFree(changes.namesNeeded(visible, names));
      Iterator<String> eachName = visible.iterator();
      for (RowFile file : delivery.rows().files()) {
        String name = eachName.next();
        if (changes.replaced().contains(name) && hasSameBytes(file.path(), folder.resolve(name))) {
          // A repair of one partition leaves the others untouched, so nobody copies them again.
          continue;
        }
        MarkFile.Rename rename =
            new MarkFile.Rename(
                delivery.mark().delivery() + "-" + renames.size() + MarkPublisher.PENDING,
                name,
                changes.replaced().contains(name));
        Durable.sync(Files.copy(file.path(), hiddenFolder.resolve(rename.from())));
        renames.add(rename);
      }
      MarkFile next =
          new MarkFile(delivery.mark(), renames, changes.deletions(visible), changes.moves());
      publisher.prepare(next);
      Durable.sync(hiddenFolder);
      return next;
    } catch (IOException e) {
      try {
        deletePending();
      } catch (IOException also) {
        e.addSuppressed(also);
      }
      throw cannotWrite(e);
    }
  }

  private static boolean hasSameBytes(Path staged, Path held) throws IOException {
    return Files.exists(held) && Files.mismatch(staged, held) < 0;
  }

  private void deletePending() throws IOException {
    try (DirectoryStream<Path> leftovers =
        Files.newDirectoryStream(hiddenFolder, "*" + MarkPublisher.PENDING)) {
      for (Path leftover : leftovers) {
        Files.delete(leftover);
      }
    }
  }

  private TxnException cannotWrite(IOException e) {
    return new TxnException(
        Fault.PASSING,
        TxnException.of(Fault.PASSING, "cannot write to " + folder, e).getMessage(),
        "check the folder's free space and permissions, and run the same command again",
        e);
  }
}
