package dev.txn.plugins.kafka;

import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.source.ByteInput;
import dev.txn.plugins.kafka.OffsetRanges.Range;
import java.io.InputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * The committed records in one range of a partition, as {@link RecordEnvelope}s. It ends early at
 * an obstacle, and says which.
 */
final class RangeInput implements ByteInput {
  private static final Duration POLL = Duration.ofMillis(50);

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final KafkaClients cluster;
  private final Range range;
  private final List<Column> announced;
  private long reached;
  private boolean isOutOfRange;

  RangeInput(
      KafkaConsumer<byte[], byte[]> consumer,
      KafkaClients cluster,
      Range range,
      List<Column> announced) {
    this.consumer = consumer;
    this.cluster = cluster;
    this.range = range;
    this.announced = announced;
    this.reached = range.from();
  }

  /**
   * The first offset that is not read. Markers, aborted records and compacted ones count as read.
   */
  long reached() {
    return reached;
  }

  /**
   * Whether it has ended since the partition does not have that offset. Otherwise an early end
   * means silence.
   */
  boolean isOutOfRange() {
    return isOutOfRange;
  }

  @Override
  public String name() {
    return range.place();
  }

  @Override
  public List<Column> columns() {
    return announced;
  }

  @Override
  public InputStream open() {
    consumer.assign(List.of(range.topicPartition()));
    consumer.seek(range.topicPartition(), range.from());
    return new PiecewiseInputStream() {
      private @Nullable Iterator<ConsumerRecord<byte[], byte[]>> fetched;

      @Override
      protected byte @Nullable [] nextPiece() {
        if (fetched == null) {
          fetched = Collections.emptyIterator();
          return RecordEnvelope.opening(range.topicPartition());
        }
        while (!fetched.hasNext()) {
          Optional<List<ConsumerRecord<byte[], byte[]>>> more = cluster.ask(RangeInput.this::fetch);
          if (more.isEmpty()) {
            return null;
          }
          fetched = more.get().iterator();
        }
        return RecordEnvelope.of(fetched.next()).bytes();
      }
    };
  }

  /** The records up to the next position, which may be none; empty if there is no next position. */
  private Optional<List<ConsumerRecord<byte[], byte[]>>> fetch() {
    long start = System.nanoTime();
    try {
      while (reached < range.to() && System.nanoTime() - start < cluster.timeout().toNanos()) {
        List<ConsumerRecord<byte[], byte[]>> records =
            consumer.poll(POLL).records(range.topicPartition());
        long position = Math.min(consumer.position(range.topicPartition()), range.to());
        if (position > reached) {
          reached = position;
          return Optional.of(
              records.stream().filter(record -> record.offset() < range.to()).toList());
        }
      }
    } catch (OffsetOutOfRangeException e) {
      isOutOfRange = true;
    } catch (RetriableException e) {
      // It is as silent as one that has timed out above.
    }
    return Optional.empty();
  }
}
