package dev.txn.engine.operation.run;

import dev.txn.engine.log.StreamHistory;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Template;
import java.util.List;

/** Warns of a keyed output that was added to a copy of a database, and so lacks its older rows. */
final class LateMirrorWarning {
  private LateMirrorWarning() {}

  /** A table that is read whole fills a new output by itself. */
  static List<Problem> find(Pipeline pipeline, TransactionLog log) {
    if (log.totals().committed() == 0
        || !pipeline.source().emitter().canResync(pipeline.source().coordinator())) {
      return List.of();
    }
    StreamHistory history = new StreamHistory(log);
    return log.outputs().stream()
        .filter(output -> output.keying() != null && output.firstTxid() == log.firstUnprepared())
        .map(OutputState::name)
        .filter(
            name -> {
              String stream = Template.streamOf(name).orElse("");
              return history.lastCompleteBatch(stream).isEmpty()
                  || history.find(stream).filter(StreamState::isChanges).isPresent();
            })
        .map(
            name ->
                new Problem(
                    pipeline.declaredOutput(name).place(),
                    "output \"" + name + "\" is new, and may lack the rows that were read before",
                    "txn resync gives it all rows"))
        .toList();
  }
}
