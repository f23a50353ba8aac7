package dev.txn.engine.process.local;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.api.output.Effect;
import dev.txn.api.output.RowFile;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.pipeline.RemovalRules;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.files.RowDigest;
import dev.txn.engine.sql.files.WrittenFile;
import dev.txn.engine.sql.files.WrittenResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/**
 * Digests and syncs the files that queries have written, and decides what they do to their outputs.
 *
 * @param use how outputs take the input that the queries have read
 */
record ResultStager(AttemptScope scope, StreamInput.Use use, boolean hasRejects) {
  /**
   * Describes each result that its output takes, and moves its files from {@code folder} into the
   * attempt's own.
   */
  List<StagedOutput> stage(Path folder, List<Transform.Result> results, List<WrittenResult> written)
      throws IOException {
    List<StagedOutput> outputs = new ArrayList<>();
    for (int i = 0; i < written.size(); i++) {
      if (isTakenBy(results.get(i))) {
        outputs.add(stage(folder, results.get(i), written.get(i)));
      }
    }
    return outputs;
  }

  private boolean isTakenBy(Transform.Result result) {
    return switch (use) {
      case PART, ALL -> true;
      case RESYNC -> result.takesResync() || result.removal().isForCommand();
      // A command's own query shows the input, whatever the outputs have made of it.
      case NONE -> result.removal().isForCommand();
    };
  }

  private StagedOutput stage(Path folder, Transform.Result result, WrittenResult written)
      throws IOException {
    Path home = scope.request().folder();
    List<RowFile> files = new ArrayList<>();
    for (WrittenFile each : written.files()) {
      RowFile file = each.file();
      files.add(
          folder.equals(home)
              ? file
              : new RowFile(
                  Files.move(
                      file.path(),
                      home.resolve(folder.getFileName() + "-" + file.path().getFileName())),
                  file.encoding(),
                  file.compression(),
                  file.partition()));
    }
    long rows = written.files().stream().mapToLong(WrittenFile::rows).sum();
    boolean isDelivered = !scope.pipeline().onlyCompares();
    RowDigest digest =
        isDelivered
            ? scope.tools().engine().digest(files, scope.rowDigests())
            : new RowDigest(rows, 0);
    verify(digest.rows() == rows, "a staged file lacks rows that were written to it");
    List<StagedFile> staged = new ArrayList<>();
    for (RowFile file : files) {
      staged.add(StagedFile.of(file));
      if (isDelivered) {
        Durable.sync(file.path());
      }
    }
    return new StagedOutput(
        result.query().name(),
        digest.rows(),
        digest.text(),
        staged,
        written.columns(),
        result.storedKeying(),
        effectOf(result, written));
  }

  private Effect effectOf(Transform.Result result, WrittenResult written) {
    RemovalRules rules = result.removal();
    boolean isKeyed = result.layout().keying() != null;
    Effect.Extent extent = Effect.Extent.PART;
    if ((use == StreamInput.Use.ALL || use == StreamInput.Use.RESYNC)
        && result.replacesOnComplete()) {
      if (!rules.isSupported()) {
        throw new TxnException(
            ErrorCode.INVALID_PIPELINE,
            result.query() + " cannot remove rows, so it cannot become equal to a complete batch",
            "to merge the rows as new ones, set \"on_complete: append\"");
      }
      extent = isKeyed && hasRejects ? Effect.Extent.ALL_BUT_REJECTS : Effect.Extent.ALL;
    }
    return new Effect(
        extent,
        isKeyed
            && !written.columns().isEmpty()
            && (rules.deleteWhen() != null || rules.ofChanges()),
        rules.deletes() == RemovalRules.Deletes.FLAG
            ? scope.request().time().truncatedTo(ChronoUnit.MICROS)
            : null);
  }
}
