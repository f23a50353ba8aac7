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
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The names of one pipeline's files in a folder: {@code [PARTITION/]NAME-TXID[-PART].EXTENSION}.
 */
record OutputNames(Path folder, String pipeline) {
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
    List<RowFile> found = new ArrayList<>();
    collect(
        folder,
        Pattern.compile(
            Pattern.quote(stem(txid)) + "(?:-\\d{1,9})?\\.(jsonl|csv|parquet)(\\.gz|\\.zst)?"),
        found);
    return found;
  }

  private void collect(Path within, Pattern name, List<RowFile> found) throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(within)) {
      for (Path entry : entries) {
        String fileName = String.valueOf(entry.getFileName());
        Matcher match = name.matcher(fileName);
        if (match.matches()) {
          Compression compression =
              match.group(2) == null
                  ? Compression.NONE
                  : match.group(2).equals(".gz") ? Compression.GZIP : Compression.ZSTD;
          found.add(
              new RowFile(
                  entry,
                  Encoding.valueOf(match.group(1).toUpperCase(Locale.ROOT)),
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
