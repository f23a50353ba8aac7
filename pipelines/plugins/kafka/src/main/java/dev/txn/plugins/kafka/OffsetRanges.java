package dev.txn.plugins.kafka;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of a {@code kafka} transaction: a range of offsets for each partition that it reads.
 *
 * @param unreached the partitions whose range was cut short because they did not answer; null until
 *     an opaque emitter has read the ranges
 */
public record OffsetRanges(
    List<Range> ranges,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> unreached) {
  /**
   * The offsets of one partition from {@code from} up to, but not including, {@code to}.
   *
   * @param topicId tells the topic from a deleted topic of the same name
   * @param leaderEpoch tells these offsets from offsets that Kafka reuses after truncating the
   *     partition; -1 if unknown
   */
  public record Range(
      String topic, int partition, long from, long to, String topicId, int leaderEpoch) {
    /** Returns the partition's name in messages and rejects, such as {@code orders/0}. */
    String partitionName() {
      return partitionNameOf(topicPartition());
    }

    TopicPartition topicPartition() {
      return new TopicPartition(topic, partition);
    }

    Range between(long first, long end) {
      return new Range(topic, partition, first, end, topicId, leaderEpoch);
    }
  }

  static String partitionNameOf(TopicPartition partition) {
    return partition.topic() + "/" + partition.partition();
  }
}
