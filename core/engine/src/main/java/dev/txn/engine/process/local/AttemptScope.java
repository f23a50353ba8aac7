package dev.txn.engine.process.local;

import dev.txn.engine.model.BatchInput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.rows.LookupRows;
import dev.txn.engine.sql.SqlSession;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds what all the streams of one attempt share.
 *
 * @param stored the input that the transaction was prepared with before; null in its first reading
 */
record AttemptScope(
    Pipeline pipeline,
    AttemptRequest request,
    @Nullable BatchInput stored,
    Cancellation cancellation,
    Worker.Tools tools,
    List<LookupFiles.Version> lookups) {
  List<LookupRows> lookupRows() {
    return lookups.stream().map(LookupFiles.Version::rows).toList();
  }

  List<BatchInput.Part> lookupParts() {
    return lookups.stream().map(LookupFiles.Version::part).toList();
  }

  SqlSession openSession(Transform transform) {
    return tools.engine().openSession(transform, lookupRows());
  }

  boolean isReplay() {
    return request.expectedInput() != null;
  }
}
