package dev.txn.plugins.kafka;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.StreamPlaceholder;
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
              "The topic to write to, which may have `{stream}`. If it does not exist, it is"
                  + " created with the cluster's defaults.")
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
      BrokerSettings.requireTopicName("topic", StreamPlaceholder.fill(topic, "x"));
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
    return new KafkaTransactions(settings, context).addOnly(settings);
  }

  @Override
  public boolean isTemplate(Settings settings) {
    return StreamPlaceholder.isIn(settings.topic());
  }

  @Override
  public Settings forStream(Settings template, String stream, List<String> key) {
    String topic = StreamPlaceholder.fill(template.topic(), stream);
    if (!BrokerSettings.isTopicName(topic)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "the stream \""
              + stream
              + "\" would need a topic called \""
              + topic
              + "\", and a topic's name has up to 249 letters, digits and _ . -",
          "rename the stream at its source, or leave it out with \"streams\" in this output");
    }
    return new Settings(
        template.brokers(),
        topic,
        template.key(),
        template.value(),
        template.timeout(),
        template.properties());
  }

  /** Kafka refuses a topic whose name differs from another's only by . and _. */
  @Override
  public Optional<String> destinationId(Settings settings) {
    return Optional.of(
        settings.topic().replace('.', '_') + " at " + String.join(",", settings.brokers()));
  }

  @Override
  public Optional<CommitGroup<Settings>> createGroup(Settings template, CommitterContext context) {
    return Optional.of(new KafkaTransactions(template, context));
  }
}
