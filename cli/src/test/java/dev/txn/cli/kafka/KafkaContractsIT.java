package dev.txn.cli.kafka;

import dev.txn.testkit.MarkContract;
import dev.txn.testkit.SourceContract;
import java.util.List;

class KafkaContractsIT extends WithKafka implements SourceContract, MarkContract {
  @Override
  public List<Long> fill() throws Exception {
    topic(2);
    send(0, 1, 3);
    send(1, 4, 4);
    return List.of(1L, 2L, 3L, 4L);
  }

  @Override
  public String source() {
    return "coordinator: {type: kafka, brokers: '"
        + BROKERS
        + "', topics: "
        + in
        + ", batch_records: 2}\nemitter: {type: kafka}";
  }

  @Override
  public String output() {
    return "type: kafka\nbrokers: " + BROKERS + "\ntopic: " + out;
  }

  @Override
  public List<Long> held() {
    return received().stream()
        .map(record -> parse(record.split("=", 2)[1]).get("id").asLong())
        .toList();
  }
}
