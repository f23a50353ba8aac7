package dev.txn.plugins.kafka;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.Refusals;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Holds the one producer of an output, or of all the outputs of a template, and sends their rows
 * and marks in one Kafka transaction.
 *
 * <p>Starting a producer fences every older producer with the same transactional id, and a mark is
 * read only after that. So as long as this producer can commit, each mark is still the mark that it
 * last read or wrote. This provides the compare-and-set.
 */
final class KafkaTransactions implements CommitGroup<KafkaCommitterFactory.Settings> {
  private final CommitterContext context;
  private final KafkaClients clients;
  private final String transactionalId;

  /** The marks that the current producer has read or written, by the name of their topic. */
  private final Map<String, KnownMark> knownMarks = new HashMap<>();

  /** Null before the first use, and after any failure. */
  private @Nullable KafkaProducer<byte[], byte[]> producer;

  /** A mark, and the id of the destination topic that it belongs to. */
  private record KnownMark(String topicId, Optional<Mark> mark) {}

  KafkaTransactions(KafkaCommitterFactory.Settings settings, CommitterContext context) {
    this.context = context;
    this.clients = new KafkaClients(settings, context);
    this.transactionalId = MarkTopic.nameFor(settings.topic(), context.pipelineName());
  }

  @Override
  public Committer add(KafkaCommitterFactory.Settings settings) {
    return newCommitter(settings, () -> {});
  }

  /** Makes the only committer, which closes this group with itself. */
  Committer addOnly(KafkaCommitterFactory.Settings settings) {
    return newCommitter(settings, this::close);
  }

  /**
   * Reads a mark after older writers are fenced. A second read of a mark starts a new producer,
   * since another writer may have come meanwhile.
   */
  Optional<Mark> fenceAndRead(MarkTopic marks, String topicId) {
    if (knownMarks.containsKey(marks.name())) {
      closeProducer();
    }
    try {
      startProducer();
      Optional<Mark> mark = marks.read(topicId);
      knownMarks.put(marks.name(), new KnownMark(topicId, mark));
      return mark;
    } catch (RuntimeException e) {
      closeProducer();
      throw e;
    }
  }

  /** Forgets a mark whose topics are gone, so that the next commit looks for them again. */
  void forget(MarkTopic marks) {
    knownMarks.remove(marks.name());
  }

  @Override
  public void apply(List<Change> changes) {
    changes.forEach(this::requireExpectedMark);
    KafkaProducer<byte[], byte[]> sender = clients.call(this::startProducer);
    try {
      sender.beginTransaction();
      List<Refusals> refusals = new ArrayList<>();
      for (Change change : changes) {
        KafkaCommitter committer = (KafkaCommitter) change.committer();
        committer
            .send(change.delivery(), knownMarkOf(committer).topicId(), sender)
            .ifPresent(refusals::add);
      }
      refusals.forEach(Refusals::keep);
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
    for (Change change : changes) {
      KafkaCommitter committer = (KafkaCommitter) change.committer();
      knownMarks.put(
          committer.marks().name(),
          new KnownMark(knownMarkOf(committer).topicId(), Optional.of(change.delivery().mark())));
    }
  }

  @Override
  public void close() {
    try (clients) {
      closeProducer();
    }
  }

  private KafkaCommitter newCommitter(KafkaCommitterFactory.Settings settings, Runnable onClose) {
    return new KafkaCommitter(
        settings,
        context,
        clients,
        new MarkTopic(clients, settings.topic(), context.pipelineName(), transactionalId),
        this,
        onClose);
  }

  private void requireExpectedMark(Change change) {
    KafkaCommitter committer = (KafkaCommitter) change.committer();
    Delivery delivery = change.delivery();
    // Columns that do not fit fail before any topic is created.
    RecordEncoder.of(committer.settings(), delivery.rows().columns());
    if (!knownMarks.containsKey(committer.marks().name())) {
      clients.call(
          () ->
              fenceAndRead(
                  committer.marks(), committer.findOrCreateTopics(delivery.expected() == null)));
    }
    if (!knownMarkOf(committer).mark().equals(Optional.ofNullable(delivery.expected()))) {
      throw committer.unexpectedMark();
    }
  }

  private KnownMark knownMarkOf(KafkaCommitter committer) {
    return requireNonNull(knownMarks.get(committer.marks().name()));
  }

  private KafkaProducer<byte[], byte[]> startProducer() {
    if (producer == null) {
      KafkaProducer<byte[], byte[]> started = clients.newProducer(transactionalId);
      try {
        started.initTransactions();
      } catch (RuntimeException e) {
        started.close(Duration.ZERO);
        throw e;
      }
      producer = started;
    }
    return producer;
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
    knownMarks.clear();
    if (producer != null) {
      producer.close(Duration.ZERO);
      producer = null;
    }
  }
}
