package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.plugin.CommitterPlugin;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/**
 * Tests an output that has {@code {stream}} in its place. The rows are as in {@link
 * OutputContract}, and the streams that get any are called {@code one} and {@code two}.
 */
public interface TemplateContract extends PluginContract {
  /** The template's {@code type} and settings, in YAML, each on a line of its own. */
  String template() throws Exception;

  /** The ids that the destination now has for a stream, found without the committer. */
  List<Long> held(String stream) throws Exception;

  /** A stream may appear later, and may be missing from a transaction. */
  @Test
  default void eachStreamArrivesOnceInItsOwnPlace() throws Exception {
    TestPipeline rig = TestPipeline.intoEach(this, template(), 0);
    rig.addStreamBatch("one", 1, 2).run();
    rig.addStreamBatch("one", 3).addStreamBatch("two", 1, 4).run();
    rig.addStreamBatch("two", 5).run();
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held("one"));
    TestPipeline.assertSameIds(List.of(1L, 4L, 5L), held("two"));
  }

  /** {@code txn check} and {@code preview} deliver nothing. */
  @Test
  default void lookingDeliversNoStream() throws Exception {
    TestPipeline rig = TestPipeline.intoEach(this, template(), 0);
    rig.addStreamBatch("one", 1).run();
    rig.addStreamBatch("one", 2).look();
    TestPipeline.assertSameIds(List.of(1L), held("one"));
  }

  /**
   * A stream's name is data. It is refused, or has the {@code destinationId} of the stream whose
   * place it would take, or gets a place of its own. Marks tell the places apart, so a committer
   * without one is only asked for its settings.
   */
  @Test
  default void anAwkwardNameIsRefusedOrGetsItsOwnPlace() throws Exception {
    TestPipeline rig = TestPipeline.intoEach(this, template(), 0);
    CommitterPlugin<?> template = rig.template();
    assertTrue(template.isTemplate(), "isTemplate");
    StagedRows rows = Courier.stage(this, template.staging(), 1);
    UUID pipeline = UUID.randomUUID();
    Set<String> places = new HashSet<>();
    String longName = "n".repeat(70);
    for (String stream :
        List.of(
            "one",
            "two",
            "ONE",
            "one ",
            "./one",
            "x/../one",
            "one/",
            "o\"n'e`",
            "{stream}",
            longName + 1,
            longName + 2)) {
      CommitterPlugin<?> plugin;
      try {
        plugin = template.forStream(stream, List.of());
      } catch (TxnException e) {
        assertFalse(stream.matches("one|two"), e.getMessage());
        continue;
      }
      if (!plugin.destinationId().map(places::add).orElse(true)) {
        assertNotEquals("two", stream, "two streams have the same destinationId");
        continue;
      }
      try (Committer committer = plugin.open(rig.host().pluginContextFor(rig.load()))) {
        if (committer instanceof MarkingCommitter marking) {
          assertEquals(
              Optional.empty(),
              marking.recoverMark(),
              "the mark in the place of the stream " + stream);
          marking.commit(new Delivery(1, null, new Mark(pipeline, 1, UUID.randomUUID()), rows));
        }
      }
    }
  }
}
