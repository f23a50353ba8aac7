import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Prints the committed values of a topic with one partition. Args: BROKERS TOPIC. */
public final class ReadTopic {
  private ReadTopic() {}

  public static void main(String[] arguments) {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers",
            arguments[0],
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest");
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      TopicPartition only = new TopicPartition(arguments[1], 0);
      consumer.assign(List.of(only));
      for (long end = consumer.endOffsets(List.of(only)).get(only);
          consumer.position(only) < end; ) {
        consumer.poll(Duration.ofMillis(100)).forEach(record -> System.out.println(record.value()));
      }
    }
  }
}
