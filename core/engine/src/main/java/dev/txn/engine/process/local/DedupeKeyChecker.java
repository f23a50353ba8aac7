package dev.txn.engine.process.local;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.engine.log.AttemptFindings;
import dev.txn.engine.sql.DuplicateFilter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.zip.CRC32C;

/**
 * Checks an attempt's dedupe keys against the keys of other transactions. It writes the kept and
 * the dropped keys to files, for the log to store.
 */
final class DedupeKeyChecker implements DuplicateFilter.KeyChecker {
  private static final int KEYS_PER_READ = 1024;

  private final Path folder;
  private final Function<List<String>, long[]> holders;
  private final CRC32C checksum = new CRC32C();

  DedupeKeyChecker(Path folder, Function<List<String>, long[]> holders) {
    this.folder = folder;
    this.holders = holders;
  }

  @Override
  public void selectNewKeys(Path keys, Path firstRows) throws IOException {
    try (BufferedReader in = Files.newBufferedReader(keys);
        Writer rows = Files.newBufferedWriter(firstRows);
        Writer kept = Files.newBufferedWriter(AttemptFindings.keptKeysIn(folder));
        Writer dropped = Files.newBufferedWriter(AttemptFindings.droppedKeysIn(folder))) {
      for (List<String> lines = readSome(in); !lines.isEmpty(); lines = readSome(in)) {
        List<String> hashes =
            lines.stream().map(line -> line.substring(0, line.indexOf(','))).toList();
        long[] found = holders.apply(hashes);
        for (int i = 0; i < found.length; i++) {
          String decision = hashes.get(i) + (found[i] == 0 ? "\n" : "," + found[i] + "\n");
          checksum.update(decision.getBytes(US_ASCII));
          (found[i] == 0 ? kept : dropped).write(decision);
          if (found[i] == 0) {
            rows.append(lines.get(i), hashes.get(i).length() + 1, lines.get(i).length())
                .append('\n');
          }
        }
      }
    }
  }

  private static List<String> readSome(BufferedReader in) throws IOException {
    List<String> lines = new ArrayList<>();
    for (String line = in.readLine();
        line != null;
        line = lines.size() < KEYS_PER_READ ? in.readLine() : null) {
      lines.add(line);
    }
    return lines;
  }

  long checksum() {
    return checksum.getValue();
  }
}
