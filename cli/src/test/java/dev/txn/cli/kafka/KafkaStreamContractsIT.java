package dev.txn.cli.kafka;

import dev.txn.testkit.StreamSourceContract;
import dev.txn.testkit.TemplateContract;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;

class KafkaStreamContractsIT extends WithKafka implements StreamSourceContract, TemplateContract {
  @Override
  public Map<String, List<Long>> fill() throws Exception {
    topic(1);
    send(0, 1, 3);
    create(new NewTopic(in + "-b", 1, (short) 1));
    send(List.of(new ProducerRecord<>(in + "-b", "{\"id\":4}")));
    return Map.of(in, List.of(1L, 2L, 3L), in + "-b", List.of(4L));
  }

  @Override
  public String source() {
    return "coordinator: {type: kafka, brokers: '%1$s', topics: [%2$s, %2$s-b], batch_records: 2}\nemitter: {type: kafka}"
        .formatted(BROKERS, in);
  }

  @Override
  public String template() {
    return "type: kafka\nbrokers: " + BROKERS + "\ntopic: " + out + "-{stream}";
  }

  @Override
  public List<Long> held(String stream) {
    return recordsOf(out + "-" + stream, "read_committed").stream()
        .map(record -> parse(record.split("=", 2)[1]).get("id").asLong())
        .toList();
  }
}
