package dev.txn.plugins.kafka;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The offsets of one transaction, for each partition that it reads.
 *
 * @param unreached in opaque mode, once it is read: the partitions whose range was cut short, since
 *     they did not answer
 */
public record OffsetRanges(
    List<Range> ranges,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> unreached) {
  /**
   * From one offset up to, but not including, another. {@code topicId} tells a topic from an
   * earlier one of its name, and {@code leaderEpoch}, which is -1 if it is not known, tells these
   * offsets from any that Kafka gives out again.
   */
  public record Range(
      String topic, int partition, long from, long to, String topicId, int leaderEpoch) {
    /** What messages and rejects call the partition. */
    String place() {
      return placeOf(topicPartition());
    }

    TopicPartition topicPartition() {
      return new TopicPartition(topic, partition);
    }

    Range between(long first, long end) {
      return new Range(topic, partition, first, end, topicId, leaderEpoch);
    }
  }

  static String placeOf(TopicPartition partition) {
    return partition.topic() + "/" + partition.partition();
  }
}
