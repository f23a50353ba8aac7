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
 * Compares what became of a transaction's records with a new reading of the same input. Each record
 * is given to SQL, rejected, or dropped as a duplicate. Counts alone cannot tell two readings
 * apart, since other columns may reject as many records, but other ones.
 *
 * @param transaction one that is prepared
 * @param folder that of the attempt that made the new reading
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

  /** Whether the log would hold the same of the new reading, down to the reason for each reject. */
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
