package dev.txn.engine.process.local;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.engine.log.AttemptFindings;
import dev.txn.engine.sql.DuplicateFilter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.ToLongFunction;
import java.util.zip.CRC32C;

/**
 * Checks an attempt's dedupe keys against the keys of other transactions. It writes the kept and
 * the dropped keys to files, for the log to store.
 */
final class DedupeKeyChecker implements DuplicateFilter.KeyChecker {
  private final Path folder;
  private final ToLongFunction<String> holders;
  private final CRC32C checksum = new CRC32C();

  DedupeKeyChecker(Path folder, ToLongFunction<String> holders) {
    this.folder = folder;
    this.holders = holders;
  }

  @Override
  public void selectNewKeys(Path keys, Path firstRows) throws IOException {
    try (BufferedReader in = Files.newBufferedReader(keys);
        Writer rows = Files.newBufferedWriter(firstRows);
        Writer kept = Files.newBufferedWriter(AttemptFindings.keptKeysIn(folder));
        Writer dropped = Files.newBufferedWriter(AttemptFindings.droppedKeysIn(folder))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        int comma = line.indexOf(',');
        String hash = line.substring(0, comma);
        long holder = holders.applyAsLong(hash);
        String decision = hash + (holder == 0 ? "\n" : "," + holder + "\n");
        checksum.update(decision.getBytes(US_ASCII));
        (holder == 0 ? kept : dropped).write(decision);
        if (holder == 0) {
          rows.append(line, comma + 1, line.length()).append('\n');
        }
      }
    }
  }

  long checksum() {
    return checksum.getValue();
  }
}
