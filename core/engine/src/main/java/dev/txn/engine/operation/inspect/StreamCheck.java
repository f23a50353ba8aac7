package dev.txn.engine.operation.inspect;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.StreamBatch;
import dev.txn.engine.log.StreamHistory;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.SourceStreams;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.StreamNames;
import dev.txn.engine.process.AttemptOutcome;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the streams of a source and their columns, for {@code txn check}. */
final class StreamCheck {
  private StreamCheck() {}

  /**
   * Each stream, with the columns of its input as its fields: as the source declares them, as the
   * next batch has them, or as the log has them.
   */
  static List<StreamBatch> findStreams(
      Pipeline pipeline, CommandContext context, @Nullable TransactionLog log) {
    List<StreamBatch> found = SourceStreams.find(pipeline, context, log);
    StreamNames.check(
        pipeline,
        log == null ? Set.of() : new StreamHistory(log).names(),
        found.stream().map(StreamBatch::name).collect(Collectors.toSet()));
    Map<String, List<Column>> sampled =
        pipeline.source().emitter().factory().isFreeToRead()
            ? sampleNextBatch(pipeline, context, log)
            : Map.of();
    return found.stream()
        .map(
            stream -> {
              ColumnRules rules = pipeline.ofStream(stream.name(), List.of()).source().columns();
              if (!stream.fields().isEmpty()) {
                return new StreamBatch(
                    stream.name(),
                    stream.kind(),
                    stream.key(),
                    rules.withFields(stream.fields()),
                    stream.isChanges());
              }
              Optional<StreamState> known =
                  log == null ? Optional.empty() : log.stream(stream.name());
              List<Column> learned =
                  log == null
                      ? List.of()
                      : log.columns(known.map(StreamState::columns).orElse(null));
              return new StreamBatch(
                  stream.name(),
                  stream.kind(),
                  known.map(StreamState::key).orElse(stream.key()),
                  sampled.getOrDefault(stream.name(), rules.effectiveColumns(learned)),
                  known.map(StreamState::isChanges).orElse(stream.isChanges()));
            })
        .toList();
  }

  /** Unreadable input gives no columns. The run reports it, as it does without streams. */
  private static Map<String, List<Column>> sampleNextBatch(
      Pipeline pipeline, CommandContext context, @Nullable TransactionLog log) {
    try (DryRun dryRun = new DryRun(pipeline.forDigestOnly(), context.silenced(), log)) {
      Map<String, List<Column>> columns = new HashMap<>();
      if (dryRun.hasNext()) {
        AttemptOutcome.Staged staged = dryRun.stage(dryRun.next(), List.of(), pinned -> pinned);
        staged
            .input()
            .streams()
            .forEach(
                stream ->
                    columns.put(
                        stream.name(),
                        staged.streams().columns().getOrDefault(stream.columns(), List.of())));
      }
      return columns;
    } catch (TxnException e) {
      return Map.of();
    }
  }
}
