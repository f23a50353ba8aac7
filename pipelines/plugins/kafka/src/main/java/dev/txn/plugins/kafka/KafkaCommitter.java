package dev.txn.plugins.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.Refusals;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.settings.ByteSize;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows and the mark of one topic, in the transactions of its {@link KafkaTransactions}.
 */
record KafkaCommitter(
    KafkaCommitterFactory.Settings settings,
    CommitterContext context,
    KafkaClients clients,
    MarkTopic marks,
    KafkaTransactions transactions,
    Runnable onClose)
    implements MarkingCommitter {
  private static final int DEFAULT_MAX_REQUEST_BYTES = 1 << 20;

  /** An upper bound on the bytes that Kafka adds to one record. */
  private static final int RECORD_OVERHEAD_BYTES = 128;

  @Override
  public Optional<Mark> recoverMark() {
    Optional<String> id = clients.call(this::markedTopicId);
    if (id.isEmpty()) {
      transactions.forget(marks);
    }
    return clients.call(() -> id.flatMap(found -> transactions.fenceAndRead(marks, found)));
  }

  @Override
  public Optional<Mark> peekMark() {
    return clients.call(() -> markedTopicId().flatMap(marks::peek));
  }

  @Override
  public void commit(Delivery delivery) {
    transactions.apply(List.of(new CommitGroup.Change(this, CommitGroup.Action.COMMIT, delivery)));
  }

  @Override
  public void probe(List<ResultColumn> columns) {
    clients.warnOfUnknownProperties(context);
    RecordEncoder.of(settings, columns);
    if (clients.call(() -> clients.describeTopic(settings.topic())).isEmpty()) {
      context.warn(
          "there is no topic "
              + settings.topic()
              + " yet; the first run creates it with the cluster's defaults");
    }
  }

  @Override
  public void close() {
    onClose.run();
  }

  /** Returns the destination topic's id, if both that topic and the mark topic exist. */
  private Optional<String> markedTopicId() {
    return clients
        .describeTopic(settings.topic())
        .filter(topic -> clients.describeTopic(marks.name()).isPresent())
        .map(topic -> topic.topicId().toString());
  }

  /** Returns the destination topic's id, once both that topic and the mark topic exist. */
  String findOrCreateTopics(boolean mayCreate) {
    String id =
        findOrCreateTopic(
            new NewTopic(settings.topic(), Optional.empty(), Optional.empty()), mayCreate);
    findOrCreateTopic(marks.newTopic(), mayCreate);
    return id;
  }

  private String findOrCreateTopic(NewTopic topic, boolean mayCreate) {
    Optional<TopicDescription> found = clients.describeTopic(topic.name());
    if (found.isEmpty() && !mayCreate) {
      throw unexpectedMark();
    } else if (found.isEmpty()) {
      try {
        KafkaClients.await(clients.admin().createTopics(List.of(topic)).all());
      } catch (TopicExistsException e) {
        // Another pipeline has created the topic first.
      }
      // A broker hears of a new topic a moment after the controller has made it.
      clients.awaitCondition(() -> clients.describeTopic(topic.name()).isPresent());
    }
    return found
        .or(() -> clients.describeTopic(topic.name()))
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.SERVER_UNAVAILABLE,
                    "the new topic " + topic.name() + " is not yet listed by the brokers"))
        .topicId()
        .toString();
  }

  /**
   * Sends the rows and the mark within the open transaction, and returns the refused rows, if there
   * are rows at all.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The callback receives each failure.
  Optional<Refusals> send(Delivery delivery, String topicId, KafkaProducer<byte[], byte[]> sender)
      throws IOException {
    RecordEncoder records = RecordEncoder.of(settings, delivery.rows().columns());
    long largest =
        clients
            .property("max.request.size")
            .map(size -> Long.parseLong(size.strip()))
            .orElse((long) DEFAULT_MAX_REQUEST_BYTES);
    AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    Consumer<ProducerRecord<byte[], byte[]>> send =
        record -> sender.send(record, (sent, e) -> failure.compareAndSet(null, e));
    Refusals refusals = delivery.rows().count() == 0 ? null : delivery.rows().refusals();
    long number = 0;
    for (RowFile file : delivery.rows().files()) {
      try (BufferedReader rows = Files.newBufferedReader(file.path())) {
        for (String row = rows.readLine();
            row != null && failure.get() == null;
            row = rows.readLine()) {
          ProducerRecord<byte[], byte[]> record = records.recordOf(row);
          number++;
          if (RECORD_OVERHEAD_BYTES + sizeOf(record.key()) + sizeOf(record.value()) > largest) {
            requireNonNull(refusals)
                .add(
                    number,
                    "its record is larger than max.request.size (" + new ByteSize(largest) + ")",
                    row.getBytes(UTF_8));
          } else {
            send.accept(record);
          }
        }
      }
    }
    send.accept(marks.recordOf(delivery.mark(), topicId));
    sender.flush();
    if (failure.get() != null) {
      throw new KafkaException(failure.get());
    }
    return Optional.ofNullable(refusals);
  }

  private static long sizeOf(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  TxnException unexpectedMark() {
    return Mark.unexpected("in the topic " + marks.name());
  }
}
