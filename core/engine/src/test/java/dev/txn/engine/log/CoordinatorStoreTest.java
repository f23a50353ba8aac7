package dev.txn.engine.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CoordinatorStoreTest {
  record Value(String text) {}

  @Test
  void largeWritesWaitInAFile(@TempDir Path folder) throws IOException {
    CoordinatorStore store = StreamHistory.none().newStore(folder.resolve("spill"));
    for (int i = 10; i < 30; i++) {
      store.put("k" + i, new Value(Integer.toString(i).repeat(1 << 19)));
    }
    store.delete("k28");
    assertThat(Files.size(folder.resolve("spill"))).isGreaterThan(4 << 20);
    assertThat(store.keys("k2")).hasSize(9).doesNotContain("k28");
    for (int i : List.of(10, 27, 29)) {
      assertThat(store.get("k" + i, Value.class))
          .contains(new Value(Integer.toString(i).repeat(1 << 19)));
    }
  }
}
