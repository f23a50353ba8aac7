package dev.txn.cli.init;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;

/** Says why {@code txn init} cannot read some files, and what the user can do. */
final class UnreadableFiles {
  /** The words of each defect that a setting mends, and what to set. */
  private static final Map<String, String> REMEDIES =
      Map.of(
          "\"encoding\"", "\"encoding\"",
          "UTF-16", "\"encoding\"",
          "the header may be the next one", "\"skip\" to the number of lines above the header",
          "split its lines evenly", "\"delimiter\"",
          "a table under a title", "\"skip\" or \"delimiter\"");

  private UnreadableFiles() {}

  /**
   * Returns the error. If only a setting is missing, it first writes a pipeline file to put it in.
   */
  static TxnException explain(Trial trial, Path file) throws IOException {
    String glob = trial.draft().files().glob();
    if (!trial.hasDefect()) {
      return new TxnException(
          ErrorCode.NO_SAMPLE,
          "no file that matches " + glob + " has a record",
          "the files are empty or have only a header; run txn init again when one has records");
    }
    String message = "cannot tell how to read " + glob + ": " + trial.sample().firstDefect();
    Optional<String> remedy =
        REMEDIES.keySet().stream()
            .sorted()
            .filter(trial::defectSays)
            .findFirst()
            .map(REMEDIES::get);
    if (remedy.isEmpty()) {
      return new TxnException(
          ErrorCode.NO_SAMPLE,
          message,
          "txn init reads CSV, JSON, workbooks, Parquet and logs; for anything else, write "
              + Init.FILE
              + " by hand");
    }
    Files.writeString(
        file,
        trial.draft().toUnfinishedYaml("Set " + remedy.get() + " here."),
        StandardOpenOption.CREATE_NEW);
    return new TxnException(
        ErrorCode.NO_SAMPLE,
        message,
        Init.FILE
            + " is written, but not finished: under \"emitter\", set "
            + remedy.get()
            + ", and then run txn preview");
  }
}
