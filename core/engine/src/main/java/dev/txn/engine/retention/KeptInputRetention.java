package dev.txn.engine.retention;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.KeptInput;
import dev.txn.engine.log.KeptInputIndex;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Policy;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Durations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each prepared transaction's input, and drops the oldest input when it passes the age or
 * size limit of {@code keep}.
 */
public final class KeptInputRetention {
  private static final Logger LOG = LoggerFactory.getLogger(KeptInputRetention.class);
  private final StagingFolder staging;
  private final Policy.Keep limits;
  private final boolean sourceIsLasting;
  private final RunContext context;

  private boolean hasWarned;

  public KeptInputRetention(
      StagingFolder staging, Policy.Keep limits, boolean sourceIsLasting, RunContext context) {
    this.sourceIsLasting = sourceIsLasting;
    this.staging = staging;
    this.limits = limits;
    this.context = context;
  }

  /**
   * Moves the input out of the staging folder, which the commit deletes. The call is idempotent.
   */
  public void keep(Transaction prepared) {
    try {
      staging.keepInputOf(prepared);
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot keep the input", e);
    }
  }

  /**
   * Deletes the lookup files that no replayable or unfinished transaction has joined. No attempt
   * may be running.
   */
  public void evictLookups(TransactionLog log) {
    try {
      long first =
          sourceIsLasting
              ? 1
              : Math.min(
                  log.totals().oldestUnfinished(),
                  staging
                      .kept()
                      .indexIn(log)
                      .oldest()
                      .map(KeptInput.Entry::txid)
                      .orElse(Long.MAX_VALUE));
      for (Path file : staging.lookups().unusedFrom(first, log)) {
        Files.delete(file);
      }
    } catch (IOException e) {
      context.warn(TxnException.of(Fault.PASSING, "cannot drop old lookup files", e).getMessage());
    }
  }

  /**
   * Drops the oldest kept input while it is too old or the total is too large, but never the input
   * of an unfinished transaction. No repair may be in progress.
   */
  public void evict(TransactionLog log) {
    KeptInputIndex index = staging.kept().indexIn(log);
    try {
      index.buildIfMissing();
      for (Optional<KeptInput.Entry> next = index.oldest();
          next.isPresent() && next.get().txid() < log.totals().oldestUnfinished();
          next = index.oldest()) {
        KeptInput.Entry oldest = next.get();
        boolean expired =
            Duration.between(oldest.time(), context.ticker().now())
                    .compareTo(limits.inputRetention())
                >= 0;
        if (Files.notExists(oldest.folder())) {
          index.dropPruned();
          continue;
        } else if (!expired && index.bytes() <= limits.inputSize().bytes()) {
          return;
        } else if (!expired && !hasWarned) {
          hasWarned = true;
          context.warn(
              "the kept input of transaction "
                  + oldest.txid()
                  + " is dropped before its "
                  + Durations.format(limits.inputRetention())
                  + " are over, since keep.input_size is "
                  + limits.inputSize());
        }

        LOG.info("dropping the kept input of transaction {}", oldest.txid());
        index.drop(oldest);
      }
    } catch (IOException e) {
      context.warn(TxnException.of(Fault.PASSING, "cannot drop old kept input", e).getMessage());
    }
  }
}
