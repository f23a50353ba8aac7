package dev.txn.plugins.kafka;

import static java.util.Objects.requireNonNullElseGet;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.DamagedInput;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.SourceReader;
import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.kafka.OffsetRanges.Range;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/**
 * Reads the ranges of a transaction one after another, so that each attempt gives the records in
 * the same order.
 */
class RangeReader implements SourceReader {
  private final KafkaCoordinatorFactory.Settings sourceSettings;
  private final List<Column> addedColumns;
  private final EmitterContext context;
  private final KafkaClients clients;
  private @Nullable KafkaConsumer<byte[], byte[]> consumer;

  /** An empty input, whose name records the lost offsets in the transaction log. */
  private record Loss(String name) implements ByteInput {
    @Override
    public InputStream open() {
      return InputStream.nullInputStream();
    }
  }

  RangeReader(List<Column> addedColumns, EmitterContext context) {
    this.sourceSettings = (KafkaCoordinatorFactory.Settings) context.coordinatorSettings();
    this.addedColumns = addedColumns;
    this.context = context;
    this.clients = new KafkaClients(sourceSettings, context);
  }

  @Override
  public void probe() {
    clients.warnOfUnknownProperties(context);
  }

  @Override
  public void close() {
    try (clients) {
      if (consumer != null) {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
      }
    }
  }

  /**
   * Reads the planned ranges, and returns the ranges actually read. With {@code mayLeaveSome}, the
   * range of a partition that does not answer is cut short.
   */
  OffsetRanges read(
      Attempt attempt, OffsetRanges planned, Collector collector, boolean mayLeaveSome)
      throws IOException {
    KafkaConsumer<byte[], byte[]> through = requireNonNullElseGet(consumer, clients::newConsumer);
    consumer = through;
    collector.onCancel(through::wakeup);
    List<Range> read = new ArrayList<>(planned.ranges());
    List<String> unreached = new ArrayList<>();
    for (String topic : planned.ranges().stream().map(Range::topic).distinct().toList()) {
      emitTopic(
          topic,
          collector,
          target -> {
            // A later attempt may come days after the plan, so check that the topic is still the
            // same.
            Optional<String> id = attempt.number() > 1 ? topicIdOf(topic) : Optional.empty();
            for (int i = 0; i < read.size(); i++) {
              Range range = planned.ranges().get(i);
              if (!range.topic().equals(topic)) {
                continue;
              }
              boolean isGone = attempt.number() > 1 && !id.equals(Optional.of(range.topicId()));
              long reached =
                  isGone
                      ? skipLostOffsets(range, range.to(), target)
                      : read(range, through, target);
              read.set(i, range.between(range.from(), reached));
              if (reached < range.to()) {
                unreached.add(range.partitionName());
                if (!mayLeaveSome) {
                  throw noAnswer(unreached);
                }
              }
            }
          });
    }
    if (!unreached.isEmpty() && read.stream().allMatch(range -> range.from() == range.to())) {
      throw noAnswer(unreached);
    } else if (!unreached.isEmpty()) {
      context.warn(
          String.join(", ", unreached) + " cannot be reached, and is left for a later transaction");
    }
    return new OffsetRanges(read, unreached);
  }

  /** Runs the body as the stream of the topic's name, if the pipeline has named streams. */
  private void emitTopic(String topic, Collector collector, Collector.StreamBody body)
      throws IOException {
    if (!context.streams().hasNames()) {
      body.emit(collector);
    } else if (sourceSettings.topics().contains(topic)
        || collector.isReplay()
        || collector.acceptsChanged()) {
      collector.stream(StreamBatch.of(topic), body);
    } else {
      // Only the coordinator can take the topic out of the plan.
      throw new DamagedInput(
          topic,
          "was taken out of \"topics\" after this transaction was planned",
          "put it back until the transaction is finished",
          null);
    }
  }

  private long read(Range range, KafkaConsumer<byte[], byte[]> through, Collector collector)
      throws IOException {
    for (long at = range.from(); ; ) {
      RangeInput input =
          new RangeInput(through, clients, range.between(at, range.to()), addedColumns);
      collector.collect(input);
      if (!input.isOutOfRange()) {
        return input.nextOffset();
      }
      long first =
          clients
              .call(
                  () ->
                      KafkaClients.await(
                          clients.listOffset(
                              range.topicPartition(),
                              OffsetSpec.earliest(),
                              IsolationLevel.READ_COMMITTED)))
              .offset();
      // If the partition's start has not moved past the missing offset, its end was truncated.
      at =
          skipLostOffsets(
              range.between(input.nextOffset(), range.to()),
              first > input.nextOffset() ? Math.min(first, range.to()) : range.to(),
              collector);
    }
  }

  /**
   * Skips the lost offsets of {@code range} below {@code end}, or throws if {@code on_lost} forbids
   * that.
   */
  private long skipLostOffsets(Range range, long end, Collector collector) throws IOException {
    String offsets =
        end - range.from() == 1
            ? "offset " + range.from()
            : "offsets " + range.from() + " to " + (end - 1);
    if (sourceSettings.onLost() == KafkaCoordinatorFactory.OnLost.FAIL) {
      throw new TxnException(
          ErrorCode.SOURCE_GONE,
          range.partitionName() + " no longer has " + offsets,
          collector.isReplay()
              ? null
              : "retention or a deletion has removed them. To go on without them, set \"on_lost:"
                  + " resume\" in the coordinator");
    } else if (!collector.isReplay()) {
      context.warn(range.partitionName() + " has lost " + offsets + " unread; going on after them");
    }
    collector.collect(new Loss(range.partitionName() + " lost " + offsets));
    return end;
  }

  private Optional<String> topicIdOf(String topic) {
    return clients
        .call(() -> clients.describeTopic(topic))
        .map(found -> found.topicId().toString());
  }

  private TxnException noAnswer(List<String> places) {
    return new TxnException(
        ErrorCode.SERVER_UNAVAILABLE,
        String.join(", ", places)
            + " gave no answer within "
            + clients.timeout().toMillis() / 1000.0
            + "s",
        "check that the brokers are up. With \"mode: opaque\", other partitions go on meanwhile");
  }
}
