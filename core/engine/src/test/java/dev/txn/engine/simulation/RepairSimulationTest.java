package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RepairSimulationTest extends OverSeeds {
  @Test
  void repairsUnderFaultsAgreeWithTheModelAndAlwaysLeaveAWayBack() {
    simulate(PlantedBug.NONE);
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
  void aPlantedBugIsCaught(PlantedBug bug) {
    assertThatThrownBy(() -> simulate(bug))
        .hasMessageStartingWith("seed ")
        .hasCauseInstanceOf(AssertionError.class);
  }

  private void simulate(PlantedBug bug) {
    forEachSeed(
        (chance, own) -> new RepairSimulation(chance, new PlainScene(chance), bug, own).run());
  }
}
