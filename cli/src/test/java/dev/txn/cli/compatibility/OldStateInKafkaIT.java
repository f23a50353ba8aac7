package dev.txn.cli.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.kafka.WithKafka;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** As {@link OldStateTest}, with the records that a release has left in topics. */
class OldStateInKafkaIT extends WithKafka {
  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#withoutRewind")
  void topicsGoOn(String release, OldState.Stop stop) throws Exception {
    OldState state = OldState.unpack(this, release, "kafka", stop);
    List<String> topics = load(Files.readString(folder.resolve("topics.tsv")));
    environment.put("BROKERS", BROKERS);
    List<String> expected = state.runVerifyAndAppend();
    assertThat(topics.stream().filter(topic -> !topic.startsWith("txn-mark.")))
        .hasSize(2)
        .allSatisfy(
            topic ->
                assertThat(recordsOf(topic, "read_committed"))
                    .map(record -> OldState.saleIn(record.split("=", 2)[1]))
                    .isEqualTo(expected));
  }

  /** A mark names its topic's id, which the broker chooses. So the old ids are replaced. */
  private static List<String> load(String dump) throws Exception {
    Map<String, String> oldIds = new HashMap<>();
    dump.lines()
        .map(line -> line.split("\t", -1))
        .forEach(fields -> oldIds.put(fields[0], fields[1]));
    String records = dump;
    for (Map.Entry<String, String> topic : oldIds.entrySet()) {
      create(new NewTopic(topic.getKey(), 1, (short) 1));
      String id =
          admin
              .describeTopics(List.of(topic.getKey()))
              .allTopicNames()
              .get()
              .get(topic.getKey())
              .topicId()
              .toString();
      records = records.replace(topic.getValue(), id);
    }
    send(
        records
            .lines()
            .map(line -> line.split("\t", -1))
            .map(fields -> new ProducerRecord<>(fields[0], fields[2], fields[3]))
            .toList());
    return List.copyOf(oldIds.keySet());
  }
}
