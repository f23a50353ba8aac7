package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.NumberRange;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.Status;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.StoppedException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * Mixes runs, replays, rewinds, skips, changes of the SQL and restores, with faults inside each.
 * After every few, only what the manual says is done, without faults, and the outputs must be those
 * of one clean run.
 */
final class RepairSimulation {
  private static final int EPISODES = 4;

  private final Chance chance;
  private final Commands.World world;
  private final Path folder;
  private Map<String, byte[]> backup;

  /** Whether a user has chosen, in this episode, to leave outputs incomplete. */
  private boolean gaveUp;

  private interface Command {
    void execute(Commands commands) throws IOException;
  }

  RepairSimulation(Chance chance, Scene scene, PlantedBug bug, Path folder) {
    this.chance = chance;
    this.folder = folder;
    this.world = new Commands.World(chance, scene, bug, folder.resolve("state"));
    chance.afterEveryStep(() -> scene.afterStep(world));
  }

  void run() throws IOException {
    for (int episode = 0; episode < EPISODES; episode++) {
      chance.relapse();
      gaveUp = false;
      for (int i = 2 + chance.random.nextInt(6); i > 0; i--) {
        anyCommand();
      }
      chance.heal();
      getRunning();
      if (!gaveUp) {
        world.scene.checkEachTransactionIsWholeAndThereOnce(
            world.disk.survivingLog(), world.version);
      }
      putEverythingRight();
      checkAgainstACleanRun();
      if (!world.wasRestored && chance.random.nextInt(3) == 0) {
        checkARewindBringsTheRightRowsBack();
      }
      if (chance.random.nextBoolean()) {
        checkAReplayIsAllOrNothing();
      }
    }
  }

  private void anyCommand() throws IOException {
    TransactionLog log = world.disk.survivingLog();
    long some = 1 + chance.random.nextInt((int) log.totals().lastTxid() + 1);
    switch (chance.random.nextInt(12)) {
      case 0, 1, 2 -> {
        world.version += chance.random.nextInt(2);
        long last = chance.random.nextInt(4) == 0 ? some : Long.MAX_VALUE;
        repair("replay", commands -> commands.replay(some, last));
      }
      case 3, 4 ->
          repair(
              "rewind",
              commands ->
                  commands.rewind(
                      Math.max(0, log.totals().lastTxid() - 1 - chance.random.nextInt(4))));
      case 5 -> skip();
      case 6 -> backUpOrRestore();
      case 7 -> world.version++;
      default -> {
        world.available += chance.random.nextInt(6);
        attempt(Commands::run);
      }
    }
  }

  private void repair(String name, Command command) throws IOException {
    if (attempt(command) == Fault.WRONG_USAGE) {
      chance.met("a repair was refused");
    } else if (world.disk.survivingLog().intent().isPresent()) {
      chance.met("a " + name + " was cut off");
      if (chance.random.nextInt(3) == 0) {
        skip();
      }
    }
  }

  private void skip() throws IOException {
    world.disk.restart();
    TransactionLog log = world.disk.survivingLog();
    long txid =
        log.stepsLeft().findFirst().map(Intent.Step::txid).orElse(log.totals().oldestUnfinished());
    if (txid <= log.totals().lastTxid()) {
      chance.met(log.intent().isPresent() ? "a repair was given up" : "a transaction was skipped");
      gaveUp = true;
      attempt(commands -> commands.skip(txid));
    }
  }

  private void backUpOrRestore() throws IOException {
    boolean restores = backup != null && chance.random.nextBoolean();
    Path from = folder.resolve(restores ? "backup" : "state");
    Path to = folder.resolve(restores ? "state" : "backup");
    Folders.delete(to);
    Folders.copySkippingDeleted(from, to);
    if (restores) {
      chance.met("a backup was restored");
      world.disk.restore(backup);
      world.wasRestored = true;
      gaveUp = true;
      if (chance.random.nextBoolean()) {
        attempt(Commands::adopt);
      }
    } else {
      backup = world.disk.backup();
    }
  }

  /** Returns how the command failed, if it lived to tell. */
  private Fault attempt(Command command) throws IOException {
    try {
      command.execute(new Commands(world));
    } catch (Chance.Crash | StoppedException e) {
      return Fault.OUTCOME_UNKNOWN;
    } catch (TxnException e) {
      assertThat(e.getMessage()).doesNotContain("internal error");
      assertThat(e.fault() == Fault.STATE_MISMATCH && !world.wasRestored)
          .as("a false alarm: %s", e.getMessage())
          .isFalse();
      return e.fault();
    }
    return null;
  }

  /** The same command again; and after exit 4, adopt. */
  private void getRunning() throws IOException {
    world.available++;
    for (int tries = 0; attempt(Commands::run) != null; tries++) {
      assertThat(world.wasRestored && tries < 3 + StreamModel.STREAMS.size())
          .as("a run without faults succeeds")
          .isTrue();
      chance.met("the outputs were adopted");
      attempt(Commands::adopt);
    }
  }

  /** Replays everything. A keyed table that cannot be undone is dropped and refilled. */
  private void putEverythingRight() throws IOException {
    if (world.wasRestored) {
      refillKeyedTable();
    }
    Command replay = commands -> commands.replay(1, Long.MAX_VALUE);
    if (attempt(replay) != null) {
      assertThat(world.keepUndo)
          .as("only undo that has expired stops a replay")
          .isLessThan(Duration.ofDays(1));
      refillKeyedTable();
      assertThat(attempt(replay)).isNull();
    }
  }

  private void refillKeyedTable() throws IOException {
    chance.met("a keyed output was refilled");
    world.scene.dropOutputs(world.wasRestored);
    assertThat(attempt(Commands::adopt)).isNull();
  }

  private void checkAReplayIsAllOrNothing() throws IOException {
    long before = world.version++;
    chance.relapse();
    attempt(commands -> commands.replay(1, Long.MAX_VALUE));
    attempt(Commands::run);
    chance.heal();
    assertThat(attempt(Commands::run)).isNull();
    if (!world.scene.held(world.disk.survivingLog()).equals(afterACleanRun())) {
      world.version = before;
    }
    checkAgainstACleanRun();
  }

  /**
   * The rows that a keyed output has overwritten, and those that a complete batch has replaced,
   * must have been put right too.
   */
  private void checkARewindBringsTheRightRowsBack() throws IOException {
    long to = chance.random.nextLong(world.disk.survivingLog().totals().lastTxid());
    if (attempt(commands -> commands.rewind(to)) == null) {
      chance.met("a rewind was held against the model");
      checkOutputs();
      assertThat(attempt(Commands::run)).isNull();
    }
  }

  private void checkAgainstACleanRun() {
    TransactionLog log = world.disk.survivingLog();
    assertThat(
            liveRanges().stream()
                .flatMap(range -> LongStream.range(range.from(), range.to()).boxed()))
        .as("the numbers read")
        .isEqualTo(LongStream.range(0, world.available).boxed().toList());
    checkOutputs();
    assertThat(log.totals().records())
        .isEqualTo(
            log.transactionsFrom(1)
                .filter(each -> each.status() == Status.COMMITTED)
                .mapToLong(each -> each.requirePrepared().input().records())
                .sum());
  }

  private void checkOutputs() {
    Map<String, Object> held = world.scene.held(world.disk.survivingLog());
    afterACleanRun()
        .forEach(
            (output, clean) ->
                assertThat(held.get(output))
                    .as("output %s after a clean run", output)
                    .isEqualTo(clean));
  }

  private Map<String, Object> afterACleanRun() {
    return world.scene.afterACleanRun(liveRanges(), world.version);
  }

  private List<NumberRange> liveRanges() {
    return world
        .disk
        .survivingLog()
        .transactionsFrom(1)
        .filter(each -> each.status() != Status.RETRACTED)
        .map(each -> NumberSource.range(each.metadata()))
        .toList();
  }
}
