package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import dev.txn.api.source.NumberRange;
import dev.txn.engine.loop.LoopSettings;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Mode;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.process.Processor;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Ends attempts in any order, late or never, and finishes cancelled ones all the same. */
final class SimulatedProcessor implements Processor {
  private final Chance chance;
  private final NumberSource source;
  private final Disk disk;
  private final LoopSettings settings;
  private final Map<AttemptRequest, Duration> endings = new LinkedHashMap<>();
  private final Set<AttemptRequest> live = new HashSet<>();
  private final Map<Long, AttemptRequest> lastOrders = new HashMap<>();

  SimulatedProcessor(Chance chance, NumberSource source, Disk disk, LoopSettings settings) {
    this.chance = chance;
    this.source = source;
    this.disk = disk;
    this.settings = settings;
  }

  static boolean isBad(long number) {
    return number % 7 == 3;
  }

  /** An erased transaction starts anew if its txid is planned again. */
  void forgetAbove(long lastTxid) {
    lastOrders.keySet().removeIf(txid -> txid > lastTxid);
  }

  @Override
  public void start(AttemptRequest request) {
    chance.step("as an attempt starts");
    Transaction stored = disk.survivingLog().get(request.attempt().txid());
    assertThat(stored.status()).as("only what is planned is attempted").isEqualTo(Status.PLANNED);
    assertThat(stored.lastAttempt())
        .as("an attempt is stored before it starts")
        .isEqualTo(request.attempt());
    AttemptRequest earlier = lastOrders.put(request.attempt().txid(), request);
    if (earlier != null) {
      assertThat(settings.mode()).as("a mode with retries").isNotEqualTo(Mode.NON_TRANSACTIONAL);
      assertThat(request.attempt().number())
          .as("attempt numbers rise")
          .isGreaterThan(earlier.attempt().number());
      assertThat(List.of(request.metadata(), request.time()))
          .as("a retry's plan")
          .isEqualTo(List.of(earlier.metadata(), earlier.time()));
    }
    live.add(request);
    assertThat(live.size())
        .as("attempts at once")
        .isLessThanOrEqualTo(settings.opaqueEmitter() ? 1 : settings.maxPending());
    Duration takes = Duration.ofMillis(chance.random.nextInt(200));
    endings.put(
        request,
        chance
            .elapsed()
            .plus(chance.strikes("attempt times out") ? takes.plus(settings.timeout()) : takes));
  }

  @Override
  public void cancel(AttemptRequest request) {
    live.remove(request);
  }

  @Override
  public Optional<AttemptOutcome> await(Duration maxWait) {
    Map.Entry<AttemptRequest, Duration> next =
        endings.entrySet().stream().min(Map.Entry.comparingByValue()).orElse(null);
    if (next == null || next.getValue().compareTo(chance.elapsed().plus(maxWait)) > 0) {
      chance.sleep(maxWait);
      return Optional.empty();
    }
    AttemptRequest request = next.getKey();
    if (next.getValue().compareTo(chance.elapsed()) > 0) {
      chance.sleep(next.getValue().minus(chance.elapsed()));
    }
    endings.remove(request);
    live.remove(request);
    chance.step("as an attempt ends");
    if (chance.strikes("attempt fails")) {
      return Optional.of(
          new AttemptOutcome.Failed(
              request,
              new TxnException(
                  chance.random.nextInt(3) == 0 ? Fault.PERMANENT : Fault.PASSING,
                  "the emitter failed")));
    }
    try {
      return Optional.of(stage(request));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public void close() {
    endings.clear();
    live.clear();
  }

  private AttemptOutcome stage(AttemptRequest request) throws IOException {
    NumberRange range = source.read(request.metadata());
    List<String> good = new ArrayList<>();
    List<String> rejects = new ArrayList<>();
    for (long number = range.from(); number < range.to(); number++) {
      if (isBad(number)) {
        rejects.add(
            Json.text(Reject.of(request.attempt().txid(), "numbers", number, "bad", new byte[0])));
      } else {
        good.add(Long.toString(number));
      }
    }
    Files.createDirectories(request.folder());
    if (!rejects.isEmpty()) {
      Files.write(request.rejectsFile(), rejects);
    }
    List<StagedFile> files =
        good.isEmpty()
            ? List.of()
            : List.of(
                StagedFile.of(
                    new RowFile(
                        Files.write(request.folder().resolve("rows"), good), Encoding.JSONL)));
    return new AttemptOutcome.Staged(
        request,
        Json.tree(range),
        List.of(),
        new BatchInput(range.toString(), good.size(), rejects.size(), List.of(), List.of(), null),
        Simulation.OUTPUTS.stream()
            .map(
                name ->
                    new StagedOutput(name, good.size(), good.toString(), files, List.of(), null))
            .toList(),
        false);
  }
}
