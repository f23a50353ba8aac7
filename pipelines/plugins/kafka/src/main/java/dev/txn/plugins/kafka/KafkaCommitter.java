package dev.txn.plugins.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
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
import java.time.Duration;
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
 * Sends a delivery's rows and its mark in one Kafka transaction.
 *
 * <p>Starting a producer fences every older producer with the same transactional id, and the mark
 * is read only after that. So as long as this producer can commit, the mark is still the mark that
 * it last read or wrote. This provides the compare-and-set.
 */
final class KafkaCommitter implements MarkingCommitter {
  private static final int DEFAULT_MAX_REQUEST_BYTES = 1 << 20;

  /** An upper bound on the bytes that Kafka adds to one record. */
  private static final int RECORD_OVERHEAD_BYTES = 128;

  private final KafkaCommitterFactory.Settings settings;
  private final CommitterContext context;
  private final KafkaClients clients;
  private final MarkTopic marks;

  /** Null before the first use, and after any failure. */
  private @Nullable KafkaProducer<byte[], byte[]> producer;

  private String topicId = "";
  private Optional<Mark> currentMark = Optional.empty();

  KafkaCommitter(KafkaCommitterFactory.Settings settings, CommitterContext context) {
    this.settings = settings;
    this.context = context;
    this.clients = new KafkaClients(settings, context);
    this.marks = new MarkTopic(clients, settings.topic(), context.pipelineName());
  }

  @Override
  public Optional<Mark> recoverMark() {
    closeProducer();
    return clients.call(
        () ->
            markedTopicId()
                .flatMap(
                    id -> {
                      fenceAndReadMark(id);
                      return currentMark;
                    }));
  }

  @Override
  public Optional<Mark> peekMark() {
    return clients.call(() -> markedTopicId().flatMap(marks::peek));
  }

  @Override
  public void commit(Delivery delivery) throws IOException {
    RecordEncoder records = RecordEncoder.of(settings, delivery.rows().columns());
    KafkaProducer<byte[], byte[]> sender =
        producer != null
            ? producer
            : clients.call(() -> startProducer(delivery.expected() == null));
    if (!currentMark.equals(Optional.ofNullable(delivery.expected()))) {
      throw unexpectedMark();
    }
    try {
      sender.beginTransaction();
      send(delivery, records, sender);
    } catch (IOException | RuntimeException e) {
      abort(sender);
      if (e instanceof IOException io) {
        throw TxnException.of(Fault.PASSING, "cannot read the staged rows", io);
      }
      throw e instanceof KafkaException refused
          ? clients.failures().translate(refused)
          : (RuntimeException) e;
    }
    try {
      sender.commitTransaction();
    } catch (KafkaException e) {
      // The commit may have succeeded, so it must not be aborted. Starting the next producer
      // settles it.
      closeProducer();
      TxnException cause = clients.failures().translate(e);
      throw new TxnException(ErrorCode.COMMIT_OUTCOME_UNKNOWN, cause.getMessage(), cause.hint(), e);
    }
    currentMark = Optional.of(delivery.mark());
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
    try (clients) {
      closeProducer();
    }
  }

  /** Returns the destination topic's id, if both that topic and the mark topic exist. */
  private Optional<String> markedTopicId() {
    return clients
        .describeTopic(settings.topic())
        .filter(topic -> clients.describeTopic(marks.name()).isPresent())
        .map(topic -> topic.topicId().toString());
  }

  private KafkaProducer<byte[], byte[]> startProducer(boolean mayCreate) {
    String id =
        findOrCreateTopic(
            new NewTopic(settings.topic(), Optional.empty(), Optional.empty()), mayCreate);
    findOrCreateTopic(marks.newTopic(), mayCreate);
    return fenceAndReadMark(id);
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

  private KafkaProducer<byte[], byte[]> fenceAndReadMark(String id) {
    KafkaProducer<byte[], byte[]> started = clients.newProducer(marks.name());
    try {
      started.initTransactions();
      currentMark = marks.read(id);
    } catch (RuntimeException e) {
      started.close(Duration.ZERO);
      throw e;
    }
    topicId = id;
    producer = started;
    return started;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback receives each failure.
  private void send(Delivery delivery, RecordEncoder records, KafkaProducer<byte[], byte[]> sender)
      throws IOException {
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
    } else if (refusals != null) {
      refusals.keep();
    }
  }

  private static long sizeOf(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  /**
   * Aborts the Kafka transaction. Nothing can commit its records any more, so this only spares the
   * topic's readers a wait.
   */
  private void abort(KafkaProducer<byte[], byte[]> sender) {
    try {
      sender.abortTransaction();
    } catch (KafkaException | IllegalStateException e) {
      // The next producer aborts the transaction, or the broker does after transaction.timeout.ms.
    }
    closeProducer();
  }

  private void closeProducer() {
    if (producer != null) {
      producer.close(Duration.ZERO);
      producer = null;
    }
  }

  private TxnException unexpectedMark() {
    return Mark.unexpected("in the topic " + marks.name());
  }
}
