import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Prints the topic, its id, the key and the value of each committed record, with tabs between them.
 * Args: BROKERS PART_OF_THE_TOPICS_NAMES.
 */
public final class DumpTopics {
  private DumpTopics() {}

  public static void main(String[] arguments) throws ExecutionException, InterruptedException {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers",
            arguments[0],
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest");
    try (Admin admin = Admin.create(config);
        KafkaConsumer<String, String> consumer =
            new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      TreeSet<String> topics = new TreeSet<>(admin.listTopics().names().get());
      topics.removeIf(topic -> !topic.contains(arguments[1]));
      for (String topic : topics) {
        String id =
            admin
                .describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .topicId()
                .toString();
        TopicPartition only = new TopicPartition(topic, 0);
        consumer.assign(List.of(only));
        long end = consumer.endOffsets(List.of(only)).get(only);
        while (consumer.position(only) < end) {
          for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(100))) {
            System.out.println(String.join("\t", topic, id, record.key(), record.value()));
          }
        }
      }
    }
  }
}
