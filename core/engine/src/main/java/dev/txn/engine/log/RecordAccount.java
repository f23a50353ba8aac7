package dev.txn.engine.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.support.json.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.BiPredicate;

/**
 * Checks whether a new reading of a transaction's input treats each record as the stored reading
 * did. A record is passed to SQL, rejected, or dropped as a duplicate. Counts alone are not enough,
 * since changed columns may reject the same number of different records.
 *
 * @param transaction a transaction that has been prepared
 * @param folder the folder of the attempt that made the new reading
 */
public record RecordAccount(
    LogReader log, Transaction transaction, BatchInput reading, Path folder) {

  /** Whether the same records were given to SQL, rejected and dropped. */
  public boolean isUnchanged() throws IOException {
    BatchInput stored = transaction.requirePrepared().input();
    return stored.records() == reading.records()
        && Objects.equals(stored.dedupe(), reading.dedupe())
        && rejectsMatch(Reject::isSameRecordAs);
  }

  /**
   * Whether the new reading equals what the log has stored, including the reason for each reject.
   */
  public boolean isAsStored() throws IOException {
    return transaction.requirePrepared().input().agreesWith(reading)
        && rejectsMatch(Reject::equals);
  }

  private boolean rejectsMatch(BiPredicate<Reject, Reject> same) throws IOException {
    if (transaction.requirePrepared().input().rejected() != reading.rejected()) {
      return false;
    } else if (reading.rejected() == 0) {
      return true;
    }
    try (BufferedReader lines = Files.newBufferedReader(AttemptFindings.rejectsIn(folder))) {
      long index = 0;
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (!same.test(
            log.reject(transaction.txid(), index++),
            Json.read(line.getBytes(UTF_8), Reject.class))) {
          return false;
        }
      }
      return true;
    }
  }
}
