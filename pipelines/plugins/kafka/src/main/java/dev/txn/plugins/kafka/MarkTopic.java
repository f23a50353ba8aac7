package dev.txn.plugins.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads and encodes the mark of one pipeline for one destination, which has a compacted topic of
 * its own. Mark topics are never shared, since a killed writer's open transaction would block every
 * reader of the topic. The writer's transactional id is the name that its output's {@code topic}
 * gives, so the topics of a template share one.
 */
final class MarkTopic {
  private static final int FORMAT = 1;
  private static final int LONGEST_STEM = 200;

  /** The newest mark is nearly always within this many offsets of the end. */
  private static final long TAIL_OFFSETS = 200;

  private static final Pattern VALUE =
      Pattern.compile(
          "txn-mark (\\d{1,9}) (?:([-\\w]+) ([-\\p{XDigit}]{36}) (\\d{1,18})"
              + " ([-\\p{XDigit}]{36})$)?");

  private final KafkaClients clients;
  private final TopicPartition partition;

  private final String transactionalId;

  MarkTopic(KafkaClients clients, String topic, String pipeline, String transactionalId) {
    this.clients = clients;
    this.partition = new TopicPartition(nameFor(topic, pipeline), 0);
    this.transactionalId = transactionalId;
  }

  static String nameFor(String topic, String pipeline) {
    // Kafka treats . and _ in topic names as the same, so only the checksum is sure to tell two
    // names apart.
    CRC32C checksum = new CRC32C();
    checksum.update((topic + "/" + pipeline).getBytes(UTF_8));
    String stem = ("txn-mark." + topic + "." + pipeline).replaceAll("[^\\w.-]", "-");
    return stem.substring(0, Math.min(stem.length(), LONGEST_STEM))
        + "."
        + HexFormat.of().toHexDigits((int) checksum.getValue());
  }

  String name() {
    return partition.topic();
  }

  /**
   * Returns the request to create the topic. It sets only compaction, since managed clusters refuse
   * other settings.
   */
  NewTopic newTopic() {
    return new NewTopic(name(), Optional.of(1), Optional.empty())
        .configs(Map.of("cleanup.policy", "compact"));
  }

  ProducerRecord<byte[], byte[]> recordOf(Mark mark, String topicId) {
    String value =
        "txn-mark "
            + FORMAT
            + " "
            + topicId
            + " "
            + mark.pipeline()
            + " "
            + mark.highestTxid()
            + " "
            + mark.delivery();
    return new ProducerRecord<>(name(), 0, "mark".getBytes(UTF_8), value.getBytes(UTF_8));
  }

  /**
   * Returns the newest committed mark; empty if there is none, or if it belongs to a deleted topic
   * with the destination's name. The caller must fence older writers first.
   */
  Optional<Mark> read(String topicId) {
    return readBelow(offset(OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED), topicId);
  }

  /**
   * Like {@link #read}, but safe while a writer is running: it stops before an open transaction.
   */
  Optional<Mark> peek(String topicId) {
    long written = offset(OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    long stable = offset(OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    // Kafka confirms a commit to the writer a moment before it shows the records to readers.
    // Without this wait, the state could be ahead of the mark that is returned.
    if (stable < written) {
      if (!clients.awaitCondition(() -> !isCommitting())) {
        throw unreadable();
      }
      stable = offset(OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    }
    return readBelow(stable, topicId);
  }

  private boolean isCommitting() {
    return KafkaClients.await(
                clients
                    .admin()
                    .describeTransactions(List.of(transactionalId))
                    .description(transactionalId))
            .state()
        == TransactionState.PREPARE_COMMIT;
  }

  private long offset(OffsetSpec which, IsolationLevel level) {
    return KafkaClients.await(clients.listOffset(partition, which, level)).offset();
  }

  private Optional<Mark> readBelow(long end, String topicId) {
    long first = offset(OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    if (first >= end) {
      return Optional.empty();
    }
    KafkaConsumer<byte[], byte[]> consumer = clients.newConsumer();
    try {
      return lastValue(consumer, Math.max(first, end - TAIL_OFFSETS), end)
          .or(() -> lastValue(consumer, first, end))
          .flatMap(value -> parse(value, topicId));
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private Optional<String> lastValue(KafkaConsumer<byte[], byte[]> consumer, long from, long end) {
    RangeInput input =
        new RangeInput(
            consumer, clients, new OffsetRanges.Range(name(), 0, from, end, "", -1), List.of());
    String last = null;
    try (DataInputStream in = new DataInputStream(new BufferedInputStream(input.open()))) {
      RecordEnvelope.readStreamHeader(in);
      for (RecordEnvelope next = RecordEnvelope.read(in);
          next != null;
          next = RecordEnvelope.read(in)) {
        last = new String(requireNonNullElse(next.value(), new byte[0]), UTF_8);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (input.nextOffset() < end) {
      throw unreadable();
    }
    return Optional.ofNullable(last);
  }

  private TxnException unreadable() {
    return new TxnException(
        ErrorCode.SERVER_UNAVAILABLE,
        "the mark in the topic " + name() + " cannot be read to its end",
        "check that the brokers are up");
  }

  private Optional<Mark> parse(String value, String topicId) {
    Matcher match = VALUE.matcher(value);
    boolean isMark = match.lookingAt();
    if (isMark) {
      Mark.requireKnownFormat("in the topic " + name(), Integer.parseInt(match.group(1)), FORMAT);
    }
    if (!isMark || match.group(2) == null) {
      throw new TxnException(
          ErrorCode.MARK_DAMAGED,
          "the last record in the topic " + name() + " is not a mark",
          "delete that topic, and run txn adopt");
    }
    return !match.group(2).equals(topicId)
        ? Optional.empty()
        : Optional.of(
            new Mark(
                UUID.fromString(match.group(3)),
                Long.parseLong(match.group(4)),
                UUID.fromString(match.group(5))));
  }
}
