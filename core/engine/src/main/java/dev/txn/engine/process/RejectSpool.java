package dev.txn.engine.process;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.Reject;
import dev.txn.engine.pipeline.Policy;
import dev.txn.engine.rows.BadRecords;
import dev.txn.engine.support.Json;
import dev.txn.engine.support.Secrets;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/** Carries out {@code on_bad_record}. Rejects wait in a file, since there may be millions. */
final class RejectSpool implements BadRecords, Closeable {
  private final WorkOrder order;
  private final Policy.OnBadRecord policy;
  private final Secrets secrets;
  private @Nullable OutputStream file;
  private long count;

  RejectSpool(WorkOrder order, Policy.OnBadRecord policy, Secrets secrets) {
    this.order = order;
    this.policy = policy;
    this.secrets = secrets;
  }

  @Override
  public void accept(String source, long line, String reason, byte[] raw) {
    if (policy == Policy.OnBadRecord.FAIL) {
      throw new TxnException(
          Fault.PERMANENT,
          source + ":" + line + ": " + reason,
          "correct the record or the columns, or set \"on_bad_record: reject\" to put such records"
              + " aside; then run the same command again");
    }
    try {
      if (file == null) {
        file = new BufferedOutputStream(Files.newOutputStream(order.rejectsFile()));
      }
      file.write(
          Json.bytes(
              Reject.of(
                  order.attempt().txid(),
                  secrets.mask(source),
                  line,
                  secrets.mask(reason),
                  secrets.mask(raw))));
      file.write('\n');
      count++;
    } catch (IOException e) {
      throw TxnException.of(Fault.PASSING, "cannot write to " + order.folder(), e);
    }
  }

  long count() {
    return count;
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
