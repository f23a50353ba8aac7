package dev.txn.plugins.files.output;

import dev.txn.api.output.Compression;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The names of one pipeline's files in a folder: {@code [PARTITION/]NAME-TXID[-PART].EXTENSION}.
 */
final class OutputNames {
  private final Path folder;
  private final String pipeline;

  /** One listing serves for all transactions, until a commit outdates it. */
  private @Nullable Map<Long, List<RowFile>> listing;

  OutputNames(Path folder, String pipeline) {
    this.folder = folder;
    this.pipeline = pipeline;
  }

  /**
   * The path of a file from the folder. {@code part} counts the transaction's files in that
   * partition.
   */
  String of(long txid, RowFile file, int part) {
    return (file.partition().isEmpty() ? "" : file.partition() + "/")
        + stem(txid)
        + (part == 0 ? "" : "-" + part)
        + "."
        + file.extension();
  }

  /** The files of a transaction, in whatever form and partition they were written. */
  List<RowFile> find(long txid) throws IOException {
    // A transaction that the listing lacks may have been committed since, by another process.
    if (listing != null && listing.keySet().stream().allMatch(known -> known < txid)) {
      forget();
    }
    return listing().getOrDefault(txid, List.of());
  }

  Set<Long> txids() throws IOException {
    return Set.copyOf(listing().keySet());
  }

  void forget() {
    listing = null;
  }

  private Map<Long, List<RowFile>> listing() throws IOException {
    if (listing == null) {
      Map<Long, List<RowFile>> found = new HashMap<>();
      collect(
          folder,
          Pattern.compile(
              Pattern.quote(pipeline)
                  + "-(?<txid>\\d{10,18})(?:-\\d{1,9})?\\.(?<format>jsonl|csv|parquet)(?<packing>\\.gz|\\.zst)?"),
          found);
      listing = found;
    }
    return listing;
  }

  private void collect(Path within, Pattern name, Map<Long, List<RowFile>> found)
      throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(within)) {
      for (Path entry : entries) {
        String fileName = String.valueOf(entry.getFileName());
        Matcher match = name.matcher(fileName);
        if (match.matches()) {
          Compression compression =
              match.group("packing") == null
                  ? Compression.NONE
                  : match.group("packing").equals(".gz") ? Compression.GZIP : Compression.ZSTD;
          found
              .computeIfAbsent(Long.valueOf(match.group("txid")), txid -> new ArrayList<>())
              .add(
                  new RowFile(
                      entry,
                      Encoding.valueOf(match.group("format").toUpperCase(Locale.ROOT)),
                      compression,
                      folder.relativize(within).toString()));
        } else if (fileName.contains("=") && Files.isDirectory(entry)) {
          collect(entry, name, found);
        }
      }
    } catch (NoSuchFileException e) {
      // A folder that is not there holds nothing.
    }
  }

  private String stem(long txid) {
    return String.format(Locale.ROOT, "%s-%010d", pipeline, txid);
  }
}
