package dev.txn.plugins.kafka;

import dev.txn.api.Plugin;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The committer {@code kafka}. */
@Plugin(
    name = "kafka",
    summary = "Sends each row to a Kafka topic, in one Kafka transaction for each of txn's.")
public final class KafkaCommitterFactory
    implements CommitterFactory<KafkaCommitterFactory.Settings> {
  /** The topic that the rows go to, and how each row becomes a record. */
  public record Settings(
      @Doc(BROKERS_DOC) List<String> brokers,
      @Doc(
              "The topic to write to. If it does not exist, it is created with the cluster's"
                  + " defaults.")
          String topic,
      @Doc(
              "The columns that give each record's key. One column gives its text, and"
                  + " several give a JSON object.")
          @Nullable List<String> key,
      @Doc(
              "A column whose text is the value, in place of the whole row as JSON. NULL gives a"
                  + " tombstone.")
          @Nullable String value,
      @Doc(TIMEOUT_DOC) @Positive @Default("15s") Duration timeout,
      @Doc(PROPERTIES_DOC) @Nullable Map<String, String> properties)
      implements BrokerSettings {
    public Settings {
      BrokerSettings.requireWellFormed(brokers, properties);
      BrokerSettings.requireTopicName("topic", topic);
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return Encoding.JSONL;
  }

  @Override
  public Optional<String> destination(Settings settings) {
    return Optional.of(
        "the topic " + settings.topic() + " at " + String.join(",", settings.brokers()));
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    return new KafkaCommitter(settings, context);
  }
}
