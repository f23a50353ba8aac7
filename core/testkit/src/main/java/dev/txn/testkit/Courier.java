package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.Refusals;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.plugin.CommitterPlugin;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Calls a marking committer directly, with deliveries that the engine would never make. */
final class Courier {
  private final PluginContract test;
  private final TestPipeline rig;
  private final CommitterPlugin<?> plugin;
  private final UUID pipelineId = UUID.randomUUID();

  private record Rows(long count, List<RowFile> files) implements StagedRows, Refusals {
    @Override
    public List<ResultColumn> columns() {
      return List.of(new ResultColumn("id", "BIGINT"), new ResultColumn("name", "VARCHAR"));
    }

    @Override
    public Refusals refusals() {
      return this;
    }

    @Override
    public void add(long row, String reason, byte[] raw) {
      throw new AssertionError("row " + row + " is refused: " + reason);
    }

    @Override
    public void keep() {}
  }

  Courier(OutputContract test, String pipelineName) throws Exception {
    this.test = test;
    this.rig = TestPipeline.into(test, pipelineName, test.output(), 0);
    this.plugin = rig.load().outputs().get(0).committer();
  }

  Optional<Mark> mark() throws IOException {
    try (MarkingCommitter committer = open()) {
      return committer.recoverMark();
    }
  }

  Optional<Mark> peek() throws IOException {
    try (MarkingCommitter committer = open()) {
      return committer.peekMark();
    }
  }

  Mark deliver(long txid, @Nullable Mark expected, long... ids) throws IOException {
    Mark mark = new Mark(pipelineId, txid, UUID.randomUUID());
    StagedRows rows = stage(test, plugin.staging(), ids);
    try (MarkingCommitter committer = open()) {
      committer.commit(new Delivery(txid, expected, mark, rows));
    }
    return mark;
  }

  private MarkingCommitter open() throws IOException {
    return assertInstanceOf(
        MarkingCommitter.class, plugin.open(rig.host().pluginContextFor(rig.load())));
  }

  /**
   * Stages rows by running a separate pipeline, so that the files are exactly as the engine writes
   * them.
   */
  static StagedRows stage(PluginContract test, Encoding encoding, long... ids) throws IOException {
    String name = "staged-" + UUID.randomUUID();

    TestPipeline.into(
            test, name, "type: files\npath: " + name + "\nformat: " + encoding.extension(), 0)
        .addBatch(ids)
        .run();
    return new Rows(
        ids.length,
        Folders.list(test.folder().resolve(name)).stream()
            .filter(Files::isRegularFile)
            .map(file -> new RowFile(file, encoding))
            .toList());
  }
}
