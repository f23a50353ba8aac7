package dev.txn.plugins.kafka;

import dev.txn.api.settings.SettingException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The settings for connecting to a Kafka cluster, which the coordinator and the committer both
 * take.
 */
public interface BrokerSettings {
  String BROKERS_DOC = "Where to find the cluster, as in [kafka1:9092, kafka2:9092].";
  String TIMEOUT_DOC = "How long to wait for an answer.";
  String PROPERTIES_DOC = "Settings of Kafka's own client, such as security.protocol.";

  List<String> brokers();

  Duration timeout();

  @Nullable Map<String, String> properties();

  /** Validates the brokers and the properties, for the constructors of settings records. */
  static void requireWellFormed(List<String> brokers, @Nullable Map<String, String> properties) {
    if (brokers.isEmpty()
        || !brokers.stream()
            .allMatch(broker -> broker.matches("[^\\s/@,]+:\\d{1,5}(,[^\\s/@,]+:\\d{1,5})*"))) {
      throw new SettingException(
          "brokers",
          "each of \"brokers\" must be HOST:PORT",
          "write them as in [kafka1:9092, kafka2:9092]");
    }
    for (String name : properties == null ? Set.<String>of() : properties.keySet()) {
      if (KafkaClients.isReserved(name)) {
        throw new SettingException(
            "properties",
            "txn sets \"" + name + "\" itself, since exactly once depends on it",
            "leave it out");
      }
    }
  }

  static boolean isTopicName(String topic) {
    return topic.matches("[\\w.-]{1,249}") && !topic.matches("\\.\\.?");
  }

  static void requireTopicName(String key, String topic) {
    if (!isTopicName(topic)) {
      throw new SettingException(
          key,
          "a topic cannot be called \"" + topic + "\"",
          "its name has up to 249 letters, digits and _ . -");
    }
  }
}
