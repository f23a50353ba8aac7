package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.txn.engine.operation.inspect.Check;
import dev.txn.engine.operation.inspect.Preview;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Tests the contract of any committer. The test rows have a bigint {@code id}, and a varchar {@code
 * name} with characters that need escaping.
 */
public interface OutputContract extends PluginContract {
  /** The output's {@code type} and settings, in YAML, each on a line of its own. */
  String output() throws Exception;

  /** The ids that the destination now has, found without the committer. */
  List<Long> held() throws Exception;

  /** Users can learn the settings from {@code txn plugins}. */
  @Test
  default void theOutputsSettingsAreDescribed() throws Exception {
    TestPipeline.assertDescribed(
        TestPipeline.into(this, "contract", output(), 0)
            .load()
            .outputs()
            .get(0)
            .committer()
            .factory());
  }

  /** Each transaction arrives once, even when the first has no rows, and across separate runs. */
  @Test
  default void eachTransactionArrivesOnce() throws Exception {
    TestPipeline rig = TestPipeline.into(this, "contract", output(), 0);
    assertEquals(3, rig.addBatch().addBatch(1, 2).addBatch().run());
    assertEquals(1, rig.addBatch(3).run());
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held());
  }

  /** {@code txn check} and {@code preview} deliver nothing. */
  @Test
  default void lookingDeliversNothing() throws Exception {
    TestPipeline rig = TestPipeline.into(this, "contract", output(), 0);
    rig.addBatch(1).run();
    Check.execute(rig.addBatch(2).load(), rig.host());
    Preview.execute(rig.load(), rig.host(), 1);
    TestPipeline.assertSameIds(List.of(1L), held());
  }
}
