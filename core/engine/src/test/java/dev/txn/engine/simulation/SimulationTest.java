package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.engine.pipeline.Mode;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest extends OverSeeds {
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

  private void simulate(Mode mode, boolean opaqueEmitter, PlantedBug bug) {
    forEachSeed((chance, own) -> new Simulation(chance, mode, opaqueEmitter, bug, own).run());
  }
}
