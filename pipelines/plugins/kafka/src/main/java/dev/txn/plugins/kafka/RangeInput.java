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
 * Streams the committed records in one range of a partition, as {@link RecordEnvelope}s. The stream
 * ends early if an offset is out of range or the broker does not answer. {@link #nextOffset} and
 * {@link #isOutOfRange} then say where and why.
 */
final class RangeInput implements ByteInput {
  private static final Duration POLL = Duration.ofMillis(50);

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final KafkaClients clients;
  private final Range range;
  private final List<Column> addedColumns;
  private long nextOffset;
  private boolean isOutOfRange;

  RangeInput(
      KafkaConsumer<byte[], byte[]> consumer,
      KafkaClients clients,
      Range range,
      List<Column> addedColumns) {
    this.consumer = consumer;
    this.clients = clients;
    this.range = range;
    this.addedColumns = addedColumns;
    this.nextOffset = range.from();
  }

  /**
   * Returns the first offset that has not been read. Transaction markers, aborted records and
   * records removed by compaction count as read.
   */
  long nextOffset() {
    return nextOffset;
  }

  /**
   * Whether the stream ended because the partition does not have the next offset. Any other early
   * end means that the broker did not answer.
   */
  boolean isOutOfRange() {
    return isOutOfRange;
  }

  @Override
  public String name() {
    return range.partitionName();
  }

  @Override
  public List<Column> columns() {
    return addedColumns;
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
          return RecordEnvelope.streamHeader(range.topicPartition());
        }
        while (!fetched.hasNext()) {
          Optional<List<ConsumerRecord<byte[], byte[]>>> more =
              clients.call(RangeInput.this::fetch);
          if (more.isEmpty()) {
            return null;
          }
          fetched = more.get().iterator();
        }
        return RecordEnvelope.of(fetched.next()).bytes();
      }
    };
  }

  /**
   * Polls until the consumer's position advances, and returns the records passed, which may be
   * none. Returns empty at the end of the range, or if the position cannot advance.
   */
  private Optional<List<ConsumerRecord<byte[], byte[]>>> fetch() {
    long start = System.nanoTime();
    try {
      while (nextOffset < range.to() && System.nanoTime() - start < clients.timeout().toNanos()) {
        List<ConsumerRecord<byte[], byte[]>> records =
            consumer.poll(POLL).records(range.topicPartition());
        long position = Math.min(consumer.position(range.topicPartition()), range.to());
        if (position > nextOffset) {
          nextOffset = position;
          return Optional.of(
              records.stream().filter(record -> record.offset() < range.to()).toList());
        }
      }
    } catch (OffsetOutOfRangeException e) {
      isOutOfRange = true;
    } catch (RetriableException e) {
      // Treat this like the timeout above: the partition did not answer.
    }
    return Optional.empty();
  }
}
