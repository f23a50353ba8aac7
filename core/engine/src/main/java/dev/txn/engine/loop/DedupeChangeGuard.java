package dev.txn.engine.loop;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.model.Transaction;
import java.util.Optional;

/**
 * Refuses a change of the {@code dedupe} key while a transaction is prepared. That transaction
 * claimed its keys under the old setting, so the records that it has yet to deliver would not count
 * as seen under the new setting.
 */
public final class DedupeChangeGuard {
  private DedupeChangeGuard() {}

  /** {@code definition} is the key of the current definition, which the log must already hold. */
  public static void refuseWhilePrepared(LogReader log, String definition) {
    Transaction waiting = log.awaitingCommit().orElse(null);
    if (waiting == null || waiting.requirePrepared().definition().equals(definition)) {
      return;
    }
    Optional<String> then = log.definition(waiting.requirePrepared().definition()).dedupeKey();
    if (!then.equals(log.definition(definition).dedupeKey())) {
      throw new TxnException(
          ErrorCode.INCOMPATIBLE_CHANGE,
          "\"dedupe\" has changed, but transaction "
              + waiting.txid()
              + " is prepared with "
              + then.map(key -> "the key " + key).orElse("no \"dedupe\""),
          "put it back, let txn run finish that transaction, and then change it. Or give the"
              + " transaction up with txn skip --txid "
              + waiting.txid());
    }
  }
}
