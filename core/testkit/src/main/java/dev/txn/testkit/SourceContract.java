package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.runtime.RunBudget;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests the contract of a coordinator and an emitter that fit together. */
public interface SourceContract extends PluginContract {
  /**
   * The keys {@code coordinator} and {@code emitter}, in YAML. The records have a whole number
   * {@code id}, and take at least two transactions.
   */
  String source() throws Exception;

  /**
   * Puts the records into the source, and returns their ids. It is called once, before {@link
   * #source}.
   */
  List<Long> fill() throws Exception;

  /** Users can learn the settings from {@code txn plugins}. */
  @Test
  default void theSourcesSettingsAreDescribed() throws Exception {
    fill();
    Pipeline.Source source = reading("").load().source();
    TestPipeline.assertDescribed(source.coordinator().factory());
    TestPipeline.assertDescribed(source.emitter().factory());
  }

  /** A pass ends, and the next one finds nothing. */
  @Test
  default void eachRecordComesOnce() throws Exception {
    List<Long> ids = fill();
    TestPipeline rig = reading("");
    assertTrue(rig.run() > 1, "the records take at least two transactions");
    rig.run();
    TestPipeline.assertSameIds(ids, arrived());
  }

  /** A new process can resume, because all lasting state is in the metadata or the store. */
  @Test
  default void aNewProcessGoesOnAfterEachTransaction() throws Exception {
    List<Long> ids = fill();
    TestPipeline rig = reading("");
    for (int runs = 0; rig.run(RunBudget.ONE) > 0; runs++) {
      assertTrue(runs < ids.size() + 10, "the source comes to an end");
    }
    TestPipeline.assertSameIds(ids, arrived());
  }

  /** Reading a batch does not use it up. */
  @Test
  default void aBatchThatFailsComesAgain() throws Exception {
    List<Long> ids = fill();
    assertNotNull(reading("checks: {never: from batch}\n").tryRun(RunBudget.UNLIMITED).failure());
    reading("").run();
    TestPipeline.assertSameIds(ids, arrived());
  }

  /** {@code txn check}, {@code preview} and {@code inspect} do not use up a batch. */
  @Test
  default void lookingChangesNothing() throws Exception {
    List<Long> ids = fill();
    TestPipeline rig = reading("");
    rig.run(RunBudget.ONE);
    rig.look();
    rig.run();
    TestPipeline.assertSameIds(ids, arrived());
  }

  /**
   * Stored metadata gives exactly the same input again. Only an opaque emitter may need kept input
   * for that.
   */
  @Test
  default void aReplayGivesTheSameRecords() throws Exception {
    List<Long> ids = fill();
    TestPipeline rig =
        reading(reading("").load().source().emitter().isOpaque() ? "" : "keep: {input: 0s}\n");
    rig.run();
    for (Path file : rig.filesIn("contract-ids")) {
      Files.delete(file);
    }
    assertDoesNotThrow(rig::replayAll);
    TestPipeline.assertSameIds(ids, arrived());
  }

  private TestPipeline reading(String more) throws Exception {
    return new TestPipeline(
        this,
        "contract",
        source()
            + "\n"
            + more
            + "outputs: {ids: {type: files, path: contract-ids, sql: select id from batch}}\n");
  }

  private List<Long> arrived() throws Exception {
    return reading("").idsIn("contract-ids");
  }
}
