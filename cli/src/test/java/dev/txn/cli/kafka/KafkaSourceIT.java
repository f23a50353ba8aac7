package dev.txn.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaSourceIT extends WithKafka {
  @Test
  void theExampleRunsFromTheDistribution() throws Exception {
    environment.put("KAFKA_BROKERS", BROKERS);
    runExample("kafka");
  }

  @Test
  void aCompactedTopicWithMarkersAndAbortedRecordsAtItsEndIsReadAndLeft() throws Exception {
    create(
        new NewTopic(in, 1, (short) 1)
            .configs(
                Map.of(
                    "cleanup.policy",
                    "compact",
                    "segment.ms",
                    "1",
                    "min.cleanable.dirty.ratio",
                    "0")));
    try (KafkaProducer<String, String> producer = producer(Map.of("transactional.id", in))) {
      producer.initTransactions();
      for (int id = 1; id <= 6; id++) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(in, "k" + id % 2, "{\"id\":" + id + "}")).get();
        Thread.sleep(10);
        (id <= 4 ? (Runnable) producer::commitTransaction : (Runnable) producer::abortTransaction)
            .run();
      }
      // An open transaction must be neither read nor waited for.
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(in, "k7", "{\"id\":7}")).get();
      pipeline(reading("batch_records: 100") + TO_OUT);
      write("said", "");
      await(() -> !txn("preview", "--json").exits(0).out().matches("(?s).*\"id\":[12].*"));

      pipeline(reading("batch_records: 2") + TO_OUT);
      assertThat(run().remarks()).isEmpty();
      run().says("nothing new");
      assertThat(idsIn("out")).containsExactly(3L, 4L);
      producer.commitTransaction();
    }
    await(() -> run().out().contains("1 record"));
    assertThat(idsIn("out")).containsExactly(3L, 4L, 7L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"basic", "opaque"})
  void offsetsThatRetentionRemovedUnreadAreNamedAndPassedOnlyOnRequest(String mode)
      throws Exception {
    topic(1);
    send(0, 0, 4);
    pipeline(reading("") + TO_OUT + "mode: " + mode);
    run();
    send(0, 5, 11);
    admin
        .deleteRecords(Map.of(new TopicPartition(in, 0), RecordsToDelete.beforeOffset(10)))
        .all()
        .get();

    txn("run").exits(1).says(in + "/0 no longer has offsets 5 to 9", "on_lost: resume");
    pipeline(reading("on_lost: resume") + TO_OUT + "mode: " + mode);
    run().says("has lost offsets 5 to 9");
    assertThat(run().says("nothing new").err()).isEmpty();
    assertThat(idsIn("out")).containsExactly(0L, 1L, 2L, 3L, 4L, 10L, 11L);
    txn("inspect", "--txid", "2").says("lost offsets 5 to 9");

    shell("rm out/*");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out")).hasSize(7);
  }

  @Test
  void anErasureDeletesTheKeptCopyThatItCannotCut() throws Exception {
    topic(1);
    send(0, 1, 3);
    pipeline(reading("") + TO_OUT);
    run();

    txn("erase", "--column", "id", "--value", "2", "--yes").exits(0).says("so that is deleted");
    send(0, 2, 4);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 3L, 3L, 4L);
  }

  @Test
  void anAddedPartitionIsReadFromItsStartAndInspectShowsTheLag() throws Exception {
    topic(1);
    send(0, 1, 3);
    pipeline(reading("start: end, batch_records: 3") + TO_OUT);
    run().says("nothing new");
    admin.createPartitions(Map.of(in, NewPartitions.increaseTo(2))).all().get();
    send(0, 4, 4);
    send(1, 5, 9);

    txn("inspect").exits(0).says("6 records; most: 5 in " + in + "/1, 1 in " + in + "/0");
    run().says("2 transactions");
    assertThat(idsIn("out")).containsExactly(4L, 5L, 6L, 7L, 8L, 9L);
    assertThat(inspect().at("/backlog/amount").asInt()).isZero();

    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(inspect().at("/backlog/amount").asInt()).isEqualTo(3);
    run();
    assertThat(idsIn("out")).containsExactly(4L, 5L, 6L, 7L, 8L, 9L);
  }

  @Test
  void aPartitionThatWasCutBackAndHasGrownAgainIsNoticed() throws Exception {
    topic(1);
    send(0, 1, 5);
    Path segment = broker.home.resolve("data/" + in + "-0/00000000000000000000.log");
    byte[] earlier = Files.readAllBytes(segment);
    send(0, 6, 10);
    pipeline(reading("") + TO_OUT);
    run();
    broker.kill();
    Files.write(segment, earlier);
    broker.start();
    send(0, 11, 18);

    txn("run").exits(1).says("was read up to offset 10", "cut it back to 5");
    pipeline(reading("on_lost: resume") + TO_OUT);
    run();
    assertThat(idsIn("out")).isEqualTo(LongStream.rangeClosed(1, 18).boxed().toList());
  }

  @Test
  void anOpaqueRunCrossesManyBatchesOfAbortedRecords() throws Exception {
    topic(1);
    try (KafkaProducer<String, String> producer = producer(Map.of("transactional.id", in))) {
      producer.initTransactions();
      producer.beginTransaction();
      for (int i = 0; i < 10; i++) {
        producer.send(new ProducerRecord<>(in, "{}")).get();
      }
      producer.abortTransaction();
    }
    send(0, 1, 1);
    pipeline(reading("batch_records: 2") + TO_OUT + "mode: opaque");
    while (admin
            .listOffsets(
                Map.of(new TopicPartition(in, 0), OffsetSpec.latest()),
                new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
            .all()
            .get()
            .values()
            .iterator()
            .next()
            .offset()
        < 12) {
      Thread.sleep(10);
    }
    run().says("6 transactions committed, 1 record");
  }

  @Test
  void aTopicThatWasMadeAgainIsNotTakenForTheOldOne() throws Exception {
    topic(2);
    send(0, 1, 2);
    pipeline(reading("") + TO_OUT);
    run();
    admin.deleteTopics(List.of(in)).all().get();
    topic(2);
    send(0, 3, 5);
    txn("run").exits(1).says("deleted and made again");
    pipeline(reading("on_lost: resume") + TO_OUT);
    run();
    pipeline(reading("") + TO_OUT);
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L, 5L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"columns: {price: 'decimal(20,2)'}", "extra_columns: add"})
  void theOtherPartsOfARecordAreColumnsAndABadValueNamesItsPlace(String columns) throws Exception {
    topic(2);
    send(
        List.of(
            new ProducerRecord<>(
                in,
                1,
                1_700_000_000_123L,
                "2026-01-31",
                "{\n  \"price\": 12345678901234567.10\n}",
                List.of(
                    new RecordHeader("a", new byte[] {'x'}),
                    new RecordHeader("b", null),
                    new RecordHeader("a", new byte[] {-1}))),
            new ProducerRecord<>(in, 1, "bad", "{\"price\""),
            new ProducerRecord<>(in, 1, "empty", ""),
            new ProducerRecord<>(in, 1, 1_700_000_000_000L, "gone", (String) null)));
    pipeline(
        reading("")
                .replace(
                    "columns: {id: bigint}",
                    columns + ", include: [key, headers, partition, offset, time]")
            + "outputs: {out: {type: files, path: out, sql: 'select price, _key, _headers,"
            + " _partition, _offset, _time from batch'}}");
    txn("run").exits(1).says(in + "/1:1: not valid JSON");
    txn("run", "--max-rejects", "2").exits(0);

    assertThat(linesIn("out").stream().map(line -> line.replace('"', '\'')))
        .containsExactly(
            "{'price':12345678901234567.10,'_key':'2026-01-31','_headers':{'a':['x',{'base64':'/w=='}],'b':null},'_partition':1,'_offset':0,'_time':'2023-11-14T22:13:20.123Z'}",
            "{'price':null,'_key':'gone','_headers':null,'_partition':1,'_offset':3,'_time':'2023-11-14T22:13:20Z'}");
    assertThat(query("select source, line from rejects")).containsExactly(in + "/1,1", in + "/1,2");
    txn("replay", "--txid", "1").exits(0).says("has these rows already");
  }

  @Test
  void valuesMayBeCsvOrLines() throws Exception {
    topic(1);
    send(List.of(new ProducerRecord<>(in, "a", "1,\"x,y\"")));
    Function<String, Ran> preview =
        emitter -> {
          try {
            pipeline(reading("").replace("columns: {id: bigint}", "include: key, " + emitter));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
          return txn("preview", "--json");
        };
    preview
        .apply("format: csv, header: false, columns: {id: bigint, v: varchar}")
        .exits(0)
        .says("{\"id\":1,\"v\":\"x,y\",\"_key\":\"a\"}");
    preview.apply("format: csv, columns: {id: bigint}").exits(1).says(in + "/0:0: ");
    preview.apply("format: lines").exits(0).says("{\"line\":\"1,\\\"x,y\\\"\",\"_key\":\"a\"}");
  }

  @Test
  void inspectDoesNotWaitForABrokerThatDoesNotAnswer() throws Exception {
    topic(1);
    send(0, 1, 1);
    String yaml = reading("timeout: 1h") + TO_OUT;
    pipeline(yaml);
    run();
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      pipeline(yaml.replace(BROKERS, "127.0.0.1:" + silent.getLocalPort()));
      finish(start("inspect")).exits(0).says("the source did not answer within 5s", "committed");
    }
  }

  @Test
  void aPartitionThatIsDownStopsBasicModeAndIsLeftForLaterInOpaqueMode() throws Exception {
    Server second = new Server();
    startBroker(
        second,
        2,
        "process.roles=broker\nlisteners=PLAINTEXT://127.0.0.1:" + Server.freePort() + "\n");
    try {
      create(new NewTopic(in, Map.of(0, List.of(1), 1, List.of(2))));
      send(0, 1, 2);
      send(1, 3, 4);
      for (String mode : List.of("basic", "opaque")) {
        String yaml =
            reading("timeout: 3s").replace("name: p", "name: " + mode)
                + TO_OUT.replace("path: out", "path: " + mode)
                + "mode: "
                + mode;
        write(mode + ".yaml", yaml + "\nchecks: {never: from batch}");
        txn("run", mode + ".yaml").exits(1).says("never");
        write(mode + ".yaml", yaml);
      }
      second.kill();
      send(0, 5, 5);

      txn("run", "basic.yaml").exits(1).says(in + "/1 gave no answer");
      assertThat(idsIn("basic")).isEmpty();
      txn("run", "opaque.yaml").exits(0).says(in + "/1 cannot be reached");
      assertThat(idsIn("opaque")).containsExactly(1L, 2L, 5L);

      second.start();
      txn("run", "basic.yaml").exits(0);
      txn("run", "opaque.yaml").exits(0);
      assertThat(idsIn("basic")).containsExactly(1L, 2L, 3L, 4L, 5L);
      assertThat(idsIn("opaque")).containsExactly(1L, 2L, 5L, 3L, 4L);
    } finally {
      second.kill();
      while (admin.describeCluster().nodes().get().size() > 1) {
        Thread.sleep(100);
      }
    }
  }

  @Test
  void whatCannotBeReachedOrIsMisspeltIsNamedAndMovesNothing() throws Exception {
    pipeline(reading("timeout: 1s").replace(BROKERS, "127.0.0.1:" + Server.freePort()) + TO_OUT);
    txn("run").exits(1).says("gave no answer within 1.0s", "Connection refused");
    pipeline(reading("properties: {security.protocl: SSL}") + TO_OUT);
    txn("check").exits(2).says("there is no topic " + in, "no property \"security.protocl\"");
    pipeline(reading("properties: {isolation.level: read_uncommitted}") + TO_OUT);
    txn("run").exits(2).says("txn sets \"isolation.level\" itself");
    assertThat(inspect().get("last_txid").asInt()).isZero();
  }

  @Test
  void aTopicThatIsLeftOutAfterABadRecordLosesNothing() throws Exception {
    String other = in + "-b";
    topic(1);
    create(new NewTopic(other, 1, (short) 1));
    String one =
        reading("batch_records: 2") + "outputs:\n  out: {type: files, path: 'out/{stream}'}\n";
    String both = one.replace("topics: " + in, "topics: [" + in + ", " + other + "]");
    send(0, 1, 1);
    send(List.of(new ProducerRecord<>(other, "bad"), new ProducerRecord<>(other, "{\"id\":2}")));
    pipeline(both);
    txn("run").exits(1).says("take \"" + other + "\" out of \"topics\"");
    pipeline(one);
    run();
    pipeline(both);
    txn("run", "--max-rejects", "1");
    assertThat(idsIn("out/" + in)).containsExactly(1L);
    assertThat(idsIn("out/" + other)).containsExactly(2L);

    // A whole batch of offsets without a record must not hold the topic up.
    try (KafkaProducer<String, String> producer = producer(Map.of("transactional.id", in))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(in, "{\"id\":0}")).get();
      producer.abortTransaction();
    }
    send(0, 3, 3);
    pipeline("mode: opaque\n" + both);
    run();
    assertThat(idsIn("out/" + in)).containsExactly(1L, 3L);

    pipeline(both.replace("columns:", "complete: true, columns:"));
    txn("run").exits(2).says("cannot be \"complete\"");
  }
}
