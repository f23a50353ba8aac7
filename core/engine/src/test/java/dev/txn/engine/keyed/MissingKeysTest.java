package dev.txn.engine.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.storage.InMemoryStorage;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.StateTable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MissingKeysTest {
  @TempDir Path folder;
  private final TransactionLog log =
      TransactionLog.scratch(new StateIdentity(UUID.randomUUID(), "p", "files", Instant.EPOCH));

  /** Enough keys for several parts, of which every thousandth is missing. */
  @Test
  void findsTheMissingKeysAcrossParts() throws IOException {
    StateTable table = new StateTable("t", List.of(), 5000);
    Map<String, byte[]> entries = new HashMap<>(TransactionLog.initialEntries(log.identity()));
    Set<String> found = new TreeSet<>();
    try (MissingKeys missing = new MissingKeys(folder, 1_000_000)) {
      for (int key = 0; key < table.rows(); key++) {
        entries.put("row/t/" + key, new byte[1]);
        if (key % 1000 != 7) {
          missing.addPresent(Integer.toString(key));
        }
      }
      missing.forEachIn(
          new TransactionLog(new InMemoryStorage(entries)).tables(), table, found::add);
    }
    assertThat(found).containsExactly("1007", "2007", "3007", "4007", "7");
    assertThat(folder).isEmptyDirectory();
  }
}
