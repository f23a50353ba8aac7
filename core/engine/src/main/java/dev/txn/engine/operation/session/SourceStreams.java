package dev.txn.engine.operation.session;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.StreamBatch;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Asks a source which streams it has, without reading any and without changing the state. */
public final class SourceStreams {
  private SourceStreams() {}

  /**
   * The streams that the emitter describes, or else those that the coordinator names. A source that
   * only a run can ask has none.
   */
  public static List<StreamBatch> find(
      Pipeline pipeline, CommandContext context, @Nullable TransactionLog log) {
    if (!pipeline.hasStreams()) {
      return List.of();
    }
    CommandContext silent = context.silenced();
    try (OpaqueEmitter<JsonNode> emitter =
            pipeline.source().emitter().open(silent.pluginContextFor(pipeline));
        DryRun dryRun = new DryRun(pipeline, silent, log)) {
      List<StreamBatch> described = emitter.describeStreams();
      return described.isEmpty()
          ? dryRun.streamNames().stream().map(StreamBatch::of).toList()
          : described;
    } catch (IOException e) {
      throw TxnException.of(Fault.PASSING, "emitter", e);
    }
  }

  /**
   * Those of the source's streams that the log does not know. A source that cannot be asked has
   * none: the run reports that.
   */
  public static List<StreamBatch> unknownTo(
      @Nullable TransactionLog log, Pipeline pipeline, CommandContext context) {
    try {
      return find(pipeline, context, log).stream()
          .filter(stream -> log == null || log.stream(stream.name()).isEmpty())
          .toList();
    } catch (TxnException e) {
      return List.of();
    }
  }
}
