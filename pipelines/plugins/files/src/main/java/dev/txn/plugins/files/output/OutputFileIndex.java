package dev.txn.plugins.files.output;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Indexes one pipeline's files in a destination by txid. One listing serves all transactions, until
 * a commit invalidates it.
 */
public final class OutputFileIndex {
  private final OutputNames names;
  private final Lister lister;
  private @Nullable NavigableMap<Long, Map<String, OutputNames.Named>> listing;

  /** Lists every file that could be an output file, by its name relative to the destination. */
  public interface Lister {
    void list(Consumer<String> visitor) throws IOException;
  }

  public OutputFileIndex(OutputNames names, Lister lister) {
    this.names = names;
    this.lister = lister;
  }

  /** The files of a transaction, by their names. */
  public Map<String, OutputNames.Named> find(long txid) throws IOException {
    // A transaction that the listing lacks may have been committed since, by another process.
    if (listing != null && listing.ceilingKey(txid) == null) {
      invalidate();
    }
    return listing().getOrDefault(txid, Map.of());
  }

  /** The names of the files of all lower txids, from a fresh listing. */
  List<String> findBefore(long txid) throws IOException {
    invalidate();
    return listing().headMap(txid).values().stream()
        .flatMap(files -> files.keySet().stream())
        .toList();
  }

  public Set<Long> txids() throws IOException {
    return Set.copyOf(listing().keySet());
  }

  public void invalidate() {
    listing = null;
  }

  private NavigableMap<Long, Map<String, OutputNames.Named>> listing() throws IOException {
    if (listing == null) {
      NavigableMap<Long, Map<String, OutputNames.Named>> found = new TreeMap<>();
      lister.list(
          name ->
              names
                  .parse(name)
                  .ifPresent(
                      named ->
                          found
                              .computeIfAbsent(named.txid(), txid -> new TreeMap<>())
                              .put(name, named)));
      listing = found;
    }
    return listing;
  }

  /**
   * Lists a folder and its partitions. A folder with a mark of its own, such as table=orders, is
   * another output.
   */
  static void walk(Path folder, String above, OutputNames names, Consumer<String> visitor)
      throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        String name = String.valueOf(entry.getFileName());
        if (name.contains("=")
            && Files.isDirectory(entry)
            && !Files.exists(entry.resolve(names.hiddenFolder()))) {
          walk(entry, above + name + "/", names, visitor);
        } else {
          visitor.accept(above + name);
        }
      }
    } catch (NoSuchFileException e) {
      // A folder that is not there holds nothing.
    }
  }
}
