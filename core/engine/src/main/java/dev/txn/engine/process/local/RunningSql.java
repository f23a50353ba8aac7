package dev.txn.engine.process.local;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.engine.log.DedupeView;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.pipeline.Dedupe;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.rows.Chunk;
import dev.txn.engine.rows.ChunkQueue;
import dev.txn.engine.sql.SqlSession;
import dev.txn.engine.sql.files.WrittenResult;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Ticker;
import java.time.Duration;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Runs the checks and output queries of one attempt on their own thread, while the caller feeds in
 * chunks.
 */
final class RunningSql implements AutoCloseable {
  private final @Nullable SqlSession session;
  private final ChunkQueue chunks = new ChunkQueue();
  private final BitSet columnsRead;
  private final Future<SqlSession.Results> results;
  private @Nullable DedupeKeyChecker keyChecker;
  private long duplicates;

  /** Starts the SQL. If {@code session} is null, no SQL runs and every output is empty. */
  RunningSql(@Nullable SqlSession session, AttemptScope scope, StreamTask task) {
    AttemptRequest request = task.request();
    Pipeline pipeline = task.pipeline();
    this.session = session;
    if (session == null) {
      chunks.stopTaking();
      columnsRead = new BitSet();
      results =
          CompletableFuture.completedFuture(
              new SqlSession.Results(
                  Collections.nCopies(pipeline.transform().results().size(), WrittenResult.NOTHING),
                  0));
      return;
    }

    if (!task.batch().name().isEmpty()) {
      session.setStream(task.batch().name());
    }
    SqlSession.Job job =
        session.plan(
            request.attempt().txid(),
            request.time(),
            request.metadata(),
            request.folder(),
            task.copyTo());
    columnsRead = job.columnsRead();
    Dedupe dedupe = pipeline.transform().dedupe();
    if (dedupe != null) {
      keyChecker =
          new DedupeKeyChecker(
              request.folder(),
              task.isWhole()
                  ? hashes -> new long[hashes.size()]
                  : scope
                      .tools()
                      .keys()
                      .holdersFor(request.attempt().txid(), request.time(), dedupe.within()));
    }
    // The emitter may have given this stream a thread that a cancel does not interrupt.
    scope.cancellation().onCancel(chunks::abort);
    results =
        scope
            .tools()
            .threads()
            .pool()
            .submit(
                () -> {
                  try {
                    return session.run(
                        job,
                        chunks,
                        (keys, firstRows) -> {
                          awaitEarlierKeys(scope.tools().keys(), request.attempt().txid());
                          requireNonNull(keyChecker).selectNewKeys(keys, firstRows);
                        },
                        pipeline.secrets());
                  } finally {
                    // The emitter goes on even if the SQL failed, since the real cause may be the
                    // emitter's own failure, or changed input.
                    chunks.stopTaking();
                  }
                });
  }

  /** Transactions decode and hash side by side. Only the decision on their keys needs an order. */
  private void awaitEarlierKeys(DedupeView keys, long txid) {
    while (!keys.isSettledBefore(txid)) {
      chunks.throwIfAborted();
      Ticker.SYSTEM.sleep(Duration.ofMillis(2));
    }
  }

  BitSet columnsRead() {
    return columnsRead;
  }

  void put(Chunk chunk) {
    if (Thread.currentThread().isInterrupted()) {
      chunks.abort();
    }
    chunks.put(chunk);
  }

  /** Ends the batch, and waits for each output's files. */
  List<WrittenResult> finish() throws InterruptedException {
    chunks.end();
    try {
      duplicates = results.get().duplicates();
      return results.get().outputs();
    } catch (ExecutionException e) {
      throw Failures.classify(requireNonNull(e.getCause()), Fault.PASSING);
    }
  }

  /** The result of {@code dedupe} after {@link #finish}; null if the pipeline has no dedupe. */
  BatchInput.@Nullable Deduped deduped() {
    return keyChecker == null ? null : new BatchInput.Deduped(duplicates, keyChecker.checksum());
  }

  /** Cancels the SQL if it still runs, which leaves the session useless. */
  @Override
  public void close() {
    chunks.abort();
    boolean interrupted = Thread.interrupted();
    // A cancel that comes just before a statement starts is lost, so it is repeated.
    while (session != null && !results.isDone()) {
      session.cancel();
      Ticker.SYSTEM.sleep(Duration.ofMillis(5));
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
