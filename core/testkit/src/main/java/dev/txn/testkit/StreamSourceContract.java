package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.txn.api.settings.StreamPlaceholder;
import dev.txn.engine.runtime.RunBudget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Tests the contract of a coordinator and an emitter that give named streams. */
public interface StreamSourceContract extends PluginContract {
  /**
   * The keys {@code coordinator} and {@code emitter}, and {@code streams} if it is needed, in YAML.
   * Each stream's records have a whole number {@code id}.
   */
  String source() throws Exception;

  /**
   * Puts the records of at least two streams into the source, and returns their ids by stream. It
   * is called once, before {@link #source}.
   */
  Map<String, List<Long>> fill() throws Exception;

  /** A pass ends, and the next one finds nothing. */
  @Test
  default void eachRecordComesOnceInItsStream() throws Exception {
    Map<String, List<Long>> ids = fill();
    assertTrue(ids.size() > 1, "there are at least two streams");
    TestPipeline rig = reading("id");
    rig.run();
    assertEquals(0, rig.run(), "the transactions of a second run");
    assertArrived(rig, ids);
  }

  /** A new process can resume, because each stream's position is in the metadata or the store. */
  @Test
  default void aNewProcessGoesOnWithEveryStream() throws Exception {
    Map<String, List<Long>> ids = fill();
    TestPipeline rig = reading("id");
    int mostRuns = 10 + ids.values().stream().mapToInt(List::size).sum();
    for (int runs = 0; rig.run(RunBudget.ONE) > 0; runs++) {
      assertTrue(runs < mostRuns, "the source comes to an end");
    }
    assertArrived(rig, ids);
  }

  /** The emitter passes a failure in one stream's body on, and loses the records of no stream. */
  @Test
  default void aBatchThatFailsAtOneRecordComesAgain() throws Exception {
    Map<String, List<Long>> ids = fill();
    long highest = ids.values().stream().flatMap(List::stream).max(Long::compare).orElseThrow();
    TestPipeline failing = reading("if(id = " + highest + ", error('on purpose'), id)");
    assertNotNull(failing.tryRun(RunBudget.UNLIMITED).failure());
    TestPipeline rig = reading("id");
    rig.run();
    assertArrived(rig, ids);
  }

  /** {@code txn check}, {@code preview} and {@code inspect} move no stream's position. */
  @Test
  default void lookingMovesNoStream() throws Exception {
    Map<String, List<Long>> ids = fill();
    TestPipeline rig = reading("id");
    rig.look();
    rig.run(RunBudget.ONE);
    rig.look();
    rig.run();
    assertArrived(rig, ids);
  }

  /** Stored metadata gives the same streams again. Only an opaque emitter may need kept input. */
  @Test
  default void aReplayGivesTheSameStreams() throws Exception {
    Map<String, List<Long>> ids = fill();
    TestPipeline rig = reading("id");
    if (!rig.load().source().emitter().isOpaque()) {
      rig = new TestPipeline(this, rig.name(), rig.yaml() + "keep: {input: 0s}\n");
    }
    rig.run();
    for (String stream : ids.keySet()) {
      for (Path file : rig.filesIn(folderOf(stream))) {
        Files.delete(file);
      }
    }
    rig.replayAll();
    assertArrived(rig, ids);
  }

  private TestPipeline reading(String id) throws Exception {
    return new TestPipeline(
        this,
        "contract",
        source()
            + "\n"
            + "outputs:\n"
            + "  ids:\n"
            + "    type: files\n"
            + "    path: contract-ids/{stream}\n"
            + "    sql: select "
            + id
            + " as id from batch\n");
  }

  private static String folderOf(String stream) {
    return "contract-ids/" + StreamPlaceholder.asFileName(stream);
  }

  private static void assertArrived(TestPipeline rig, Map<String, List<Long>> ids)
      throws IOException {
    for (Map.Entry<String, List<Long>> stream : ids.entrySet()) {
      TestPipeline.assertSameIds(stream.getValue(), rig.idsIn(folderOf(stream.getKey())));
    }
  }
}
