package dev.txn.plugins.files.drop;

import dev.txn.plugins.files.source.ListedFile;
import dev.txn.plugins.files.source.StoredInput;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A folder or a bucket, as {@link DropCoordinator} sees it: it lists, opens and removes files.
 *
 * @param <F> a file in a listing
 * @param <E> what the state stores about one file
 * @param <M> the metadata of a transaction
 */
public interface DropStorage<F extends ListedFile, E extends Record & SeenEntry<F, E>, M> {
  /** The entries of this storage's files in the state. */
  SeenFiles<F, E> seen();

  /**
   * Lists the files to read, in name order. It also forgets the files that were waiting to be
   * removed, and that someone else has removed since.
   */
  List<F> scan() throws IOException;

  /** Returns the files that nobody is still writing. It may wait once. */
  default List<F> awaitSettled(List<F> files) throws IOException {
    return files;
  }

  /** The stored bytes of the file, under the name {@code readAs}. */
  StoredInput open(F file, String readAs);

  /** The entry of a file that {@code txid} is about to read. */
  E newEntry(F file, long txid, @Nullable E lastRead) throws IOException;

  M metadataOf(List<F> files);

  List<? extends ListedFile> filesOf(M planned);

  M metadataWithout(M planned, String name);

  /** The stream of a file that {@link #covers} accepts; null if {@code path} names no streams. */
  @Nullable String streamOf(String name);

  /** Whether the setting {@code path} would match a file of this name. */
  boolean covers(String name);

  /** The size of a file that was read, or empty if it is gone. {@code listed} is the last scan. */
  OptionalLong sizeOf(String name, Map<String, F> listed) throws IOException;

  /**
   * Whether a file that is gone was really removed, and is not just out of reach with all around
   * it.
   *
   * @param known the files of the last scan that have an entry
   */
  boolean wasRemoved(String name, List<F> known);

  /** The entry of a file that was read under another name, before its folder was moved. */
  default Optional<E> findUnderFormerName(F file) throws IOException {
    return Optional.empty();
  }

  /**
   * Forgets that a file was read under a former name, if the rows of that name are about to be
   * taken out. The file is then new. Returns whether it was forgotten.
   */
  default boolean forgetIfMoved(String name, E read) {
    return false;
  }

  /**
   * Applies {@code after} to the files of a committed transaction, and forgets each file that is
   * then gone. A file that has changed stays, and stays known, so that {@code on_change} applies to
   * it. This may be called again for the same transaction.
   */
  void remove(long txid, List<String> names) throws IOException;

  /** The name of a file to read that is a pipeline's output, if there is one. */
  Optional<String> findPipelineOutput() throws IOException;

  default void close() {}
}
