package dev.txn.engine.statedir;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateFolderTest {
  @TempDir Path root;
  private StateFolder state;

  @BeforeEach
  void createWithThreeTransactions() {
    state = new StateFolder(root.resolve("state"));
    try (WriterLock lock = state.lock();
        TransactionLog log =
            state.create(lock, new StateIdentity(UUID.randomUUID(), "p", "c", Instant.EPOCH))) {
      IntStream.range(0, 3).forEach(i -> plan(log));
    }
  }

  @Test
  void aReaderSeesTheWritersWorkWhileItHoldsTheLock() throws IOException {
    try (WriterLock lock = state.lock();
        TransactionLog log = state.open(lock)) {
      plan(log);
      try (TransactionLog reader = state.openForReading()) {
        assertThat(reader.totals().lastTxid()).isEqualTo(4);
      }
      assertThat(state.hasWriter()).isTrue();
      assertThat(catchThrowableOfType(TxnException.class, state::lock).fault())
          .isEqualTo(Fault.LOCKED);
    }
    assertThat(state.hasWriter()).isFalse();
  }

  @Test
  void aNewerFormatIsRefused() throws IOException {
    Files.writeString(state.versionFile(), "txn-state 999 whatever comes\n");

    assertThatThrownBy(this::lastTxid).hasMessageContaining("has format 999");
  }

  @ParameterizedTest
  @ValueSource(strings = {"delete", "zero", "halve"})
  void damageToAnyFileIsHarmlessOrRefused(String damage) throws IOException {
    Path sound = state.path();
    int refused = 0;
    for (Path file : filesOf(sound)) {
      state = copyOf(sound);
      Path victim = state.path().resolve(sound.relativize(file));
      byte[] bytes = Files.readAllBytes(victim);
      switch (damage) {
        case "delete" -> Files.delete(victim);
        case "zero" -> Files.write(victim, new byte[bytes.length]);
        default -> Files.write(victim, Arrays.copyOf(bytes, bytes.length / 2));
      }
      try {
        assertThat(lastTxid()).as("%s %s", damage, file).isEqualTo(3);
      } catch (TxnException e) {
        assertThat(e.fault()).as(e.getMessage()).isEqualTo(Fault.STATE_MISMATCH);
        refused++;
      }
    }
    assertThat(refused).isGreaterThanOrEqualTo(3);
  }

  @Test
  void aWriteAheadLogCutAtARecordBorderIsNoticed() throws IOException {
    Path live = state.path();
    try (WriterLock lock = state.lock();
        TransactionLog log = state.open(lock)) {
      plan(log);
      state = copyOf(live);
    }
    for (Path file : filesOf(state.path())) {
      if (file.toString().endsWith(".log")) {
        Files.write(file, new byte[0]);
      }
    }

    assertThatThrownBy(this::lastTxid).hasMessageContaining("had been synced");
  }

  @Test
  void idleRunsLeaveTheStateNoLarger() throws IOException {
    IntStream.range(0, 5).forEach(i -> lastTxid());
    long before = Folders.size(state.path());

    IntStream.range(0, 200).forEach(i -> lastTxid());

    assertThat(Folders.size(state.path())).isLessThan(before + 1024);
  }

  @Test
  void shortRunsDoNotPileUpFiles() throws IOException {
    for (int run = 0; run < 100; run++) {
      try (WriterLock lock = state.lock();
          TransactionLog log = state.open(lock)) {
        plan(log);
      }
    }

    assertThat(filesOf(state.path())).hasSizeLessThan(25);
  }

  private long lastTxid() {
    try (WriterLock lock = state.lock();
        TransactionLog log = state.open(lock)) {
      return log.get(log.totals().lastTxid()).txid();
    }
  }

  private static void plan(TransactionLog log) {
    log.plan(Instant.EPOCH, Json.object());
  }

  private StateFolder copyOf(Path folder) throws IOException {
    Path copy = Files.createTempDirectory(root, "copy");
    for (Path file : filesOf(folder)) {
      Path target = copy.resolve(folder.relativize(file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
    return new StateFolder(copy);
  }

  private static List<Path> filesOf(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).toList();
    }
  }
}
