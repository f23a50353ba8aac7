package dev.txn.plugins.kafka;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.api.source.StreamSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code kafka}. */
@Plugin(name = "kafka", summary = "Ranges of offsets in the partitions of Kafka topics.")
public final class KafkaCoordinatorFactory
    implements CoordinatorFactory<KafkaCoordinatorFactory.Settings, OffsetRanges> {
  /** Where a topic is read from, when it is first seen. */
  public enum Start {
    BEGINNING,
    END
  }

  /** What happens if records are gone before they were read. */
  public enum OnLost {
    FAIL,
    RESUME
  }

  /** Which topics, and how much of them to a transaction. */
  public record Settings(
      @Doc(BROKERS_DOC) List<String> brokers,
      @Doc("The topics to read. A partition that is added is read from its start.")
          List<String> topics,
      @Doc("The most offsets in one transaction, shared evenly among the partitions.")
          @Positive
          @Default("500000")
          long batchRecords,
      @Doc(
              "Where to start in a topic that txn sees for the first time. `end` skips the"
                  + " records that it already has.")
          @Default("beginning")
          Start start,
      @Doc(
              "What to do if retention has removed records that txn has not read. `fail`"
                  + " stops the run and names their offsets. `resume` warns, goes on, and lists the"
                  + " offsets among the transaction's inputs.")
          @Default("fail")
          OnLost onLost,
      @Doc(TIMEOUT_DOC) @Positive @Default("15s") Duration timeout,
      @Doc(PROPERTIES_DOC) @Nullable Map<String, String> properties)
      implements BrokerSettings {
    public Settings {
      BrokerSettings.requireWellFormed(brokers, properties);
      topics.forEach(topic -> BrokerSettings.requireTopicName("topics", topic));
      if (topics.isEmpty() || Set.copyOf(topics).size() < topics.size()) {
        throw new SettingException(
            "topics",
            "\"topics\" must name at least one topic, and each once",
            "write it as in [orders]");
      }
    }

    /** Throws, unless the user has chosen to go on after a loss. */
    void requireResume(String loss) {
      if (onLost == OnLost.FAIL) {
        throw new TxnException(
            ErrorCode.SOURCE_GAP,
            loss,
            "to accept that and go on, set \"on_lost: resume\" in the coordinator");
      }
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<OffsetRanges> metadata() {
    return OffsetRanges.class;
  }

  @Override
  public boolean tellsBacklog() {
    return true;
  }

  @Override
  public Coordinator<OffsetRanges> create(Settings settings, CoordinatorContext context) {
    StreamSettings streams = context.streams();
    if (streams.complete() || streams.byName().keySet().stream().anyMatch(streams::isComplete)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "the coordinator \"kafka\" reads only the new records of a topic, so its batches cannot"
              + " be \"complete\"",
          "leave \"complete\" out. To remove rows, set \"delete_when\" in an output with a key");
    }
    return new KafkaCoordinator(settings, context);
  }
}
