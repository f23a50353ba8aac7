package dev.txn.engine.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Refusals;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.log.RefusalWriter;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Policy;
import dev.txn.engine.pipeline.RejectLimit;
import dev.txn.engine.sql.files.RowDigest;
import dev.txn.engine.support.Secrets;
import java.util.List;

/**
 * Wraps staged rows so that an output may refuse some of them, as many as {@code on_bad_record} and
 * {@code max_rejects} allow.
 */
record RefusableRows(
    StagedRows rows, long txid, String output, TransactionLog log, Policy policy, Secrets secrets)
    implements StagedRows {
  private static final int MAX_EXCERPT_LENGTH = 300;

  @Override
  public long count() {
    return rows.count();
  }

  @Override
  public List<RowFile> files() {
    return rows.files();
  }

  @Override
  public List<ResultColumn> columns() {
    return rows.columns();
  }

  @Override
  public Effect effect() {
    return rows.effect();
  }

  @Override
  public Refusals refusals() {
    RefusalWriter writer = new RefusalWriter(log, txid, output);
    Transaction transaction = log.get(txid);
    return new Refusals() {
      @Override
      public void add(long row, String reason, byte[] raw) {
        // The number of refusals that was allowed once stays allowed, so that neither a retry nor a
        // replay needs --max-rejects again.
        if (writer.count() >= transaction.refusedBy(output).rows()
            && !allows(writer.count() + 1, transaction.requirePrepared().input())) {
          throw new TxnException(
              ErrorCode.ROW_REFUSED,
              "row "
                  + row
                  + " is refused"
                  + (policy.allowsRejects()
                      ? ", which is more than max_rejects (" + policy.maxRejects() + ") allows"
                      : "")
                  + ": "
                  + reason
                  + ". It is: "
                  + secrets.excerpt(new String(raw, UTF_8), MAX_EXCERPT_LENGTH),
              "put such rows aside, once with --max-rejects N or always with \"on_bad_record:"
                  + " reject\". Or correct the SQL or the table, and run again");
        }
        writer.add(
            Reject.of(txid, "output " + output, row, secrets.mask(reason), secrets.mask(raw)),
            RowDigest.ofRecord(raw));
      }

      @Override
      public void keep() {
        writer.write();
      }
    };
  }

  private boolean allows(long refused, BatchInput input) {
    RejectLimit limit = policy.maxRejects();
    return policy.allowsRejects()
        && (limit == null
            || !limit.isExceededBy(
                input.rejected() + refused, Math.max(input.records(), count()) + input.rejected()));
  }
}
