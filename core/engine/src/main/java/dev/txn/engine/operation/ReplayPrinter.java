package dev.txn.engine.operation;

import static java.util.Objects.requireNonNull;

import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.process.Outcome;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code txn replay --print}. Nothing is printed until every transaction has met its digest. */
final class ReplayPrinter {
  private ReplayPrinter() {}

  /** Prints the rows of an output, or with null those of the input. */
  static List<Replay.Result> print(ReplayScope scope, Selection selection, @Nullable String output)
      throws IOException {
    Pipeline pipeline = scope.pipeline();
    OutputStream out = scope.host().standardOutput().get();
    Target.existing(pipeline.state());
    Transform transform =
        output == null ? pipeline.transform().inputOnly() : pipeline.transform().readable();
    try (TransactionLog log = requireNonNull(Rehearsal.openIfAny(pipeline));
        Rehearsal rehearsal = new Rehearsal(pipeline.withTransform(transform), scope.host(), log)) {
      List<Replay.Result> results = new ArrayList<>();
      List<Path> files = new ArrayList<>();
      for (Transaction transaction : scope.replayable(selection, log)) {
        Outcome.Staged staged =
            Replay.inContext(
                transaction,
                () ->
                    rehearsal.stage(transaction, scope.columnsOf(transaction, log), scope::loosen));
        staged.outputs().stream()
            .filter(each -> output == null || each.name().equals(output))
            .flatMap(each -> each.files().stream())
            .forEach(file -> files.add(file.in(staged.order().folder()).path()));
        results.add(Replay.Result.of(pipeline, transaction, staged, List.of()));
      }
      for (Path file : files) {
        Files.copy(file, out);
      }
      out.flush();
      return results;
    }
  }
}
