package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.engine.pipeline.Mode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
  private static final int SEEDS = Integer.getInteger("simulation.seeds", 100);
  private static final long FIRST_SEED = Long.getLong("simulation.first", 0);
  private static final List<String> STEPS =
      List.of(
          "before a log write",
          "before a log sync",
          "after a log write",
          "in refresh",
          "in isReady",
          "in initializeTransaction",
          "in cleanupBefore",
          "as an attempt starts",
          "as an attempt ends",
          "in recoverMark",
          "before a commit",
          "after a commit");

  @TempDir Path folder;
  private final Map<String, Integer> faultsMet = new TreeMap<>();

  @ParameterizedTest
  @CsvSource({
    "BASIC,false",
    "OPAQUE,true",
    "OPAQUE,false",
    "NON_TRANSACTIONAL,false",
    "NON_TRANSACTIONAL,true"
  })
  void promisesHoldUnderFaultsAtEveryStep(Mode mode, boolean opaqueEmitter) {
    simulate(mode, opaqueEmitter, PlantedBug.NONE);

    assertThat(faultsMet.keySet())
        .containsAll(STEPS.stream().map(step -> "crash " + step).toList())
        .contains(
            "log write fails",
            "refresh fails",
            "initializeTransaction fails",
            "cleanupBefore fails",
            "attempt fails",
            "attempt times out",
            "recoverMark fails",
            "commit is refused",
            "commit lands late",
            "commit is not acknowledged");
  }

  @ParameterizedTest
  @EnumSource(names = ".*PREPARE.*", mode = EnumSource.Mode.MATCH_ALL)
  void aPlantedBugIsCaught(PlantedBug bug) {
    assertThatThrownBy(() -> simulate(Mode.OPAQUE, true, bug))
        .hasMessageStartingWith("seed ")
        .hasCauseInstanceOf(AssertionError.class);
  }

  @Test
  void repairsUnderFaultsAgreeWithTheModelAndAlwaysLeaveAWayBack() {
    simulateRepairs(PlantedBug.NONE);
    assertThat(faultsMet.keySet())
        .contains(
            "a replay was cut off",
            "a rewind was cut off",
            "a repair was given up",
            "a transaction was skipped",
            "a backup was restored",
            "the outputs were adopted",
            "a keyed output was refilled",
            "a repair was refused",
            "commit lands late",
            "log write fails",
            "crash after a commit");
  }

  @ParameterizedTest
  @EnumSource(names = {"AN_INTENT_IS_NOT_SYNCED", "A_REWIND_FORGETS_THE_STORE"})
  void aPlantedBugInARepairIsCaught(PlantedBug bug) {
    assertThatThrownBy(() -> simulateRepairs(bug))
        .hasMessageStartingWith("seed ")
        .hasCauseInstanceOf(AssertionError.class);
  }

  private interface Scenario {
    void play(Chance chance, Path folder) throws IOException;
  }

  private void simulateRepairs(PlantedBug bug) {
    forEachSeed((chance, own) -> new RepairSimulation(chance, bug, own).run());
  }

  private void simulate(Mode mode, boolean opaqueEmitter, PlantedBug bug) {
    forEachSeed((chance, own) -> new Simulation(chance, mode, opaqueEmitter, bug, own).run());
  }

  private void forEachSeed(Scenario scenario) {
    for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
      Chance chance = new Chance(seed, faultsMet);
      try {
        scenario.play(chance, folder.resolve("seed-" + seed));
      } catch (AssertionError | IOException | RuntimeException e) {
        throw new AssertionError(
            "seed " + seed + ": " + e.getMessage() + " after: " + chance.lastSteps(), e);
      }
    }
  }
}
