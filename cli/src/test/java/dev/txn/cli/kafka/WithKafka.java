package dev.txn.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.RealProcess;
import dev.txn.cli.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;

/** A test with a real broker, which is started once, and two topics' names of its own. */
public abstract class WithKafka extends RealProcess {
  public static final int PORT = Server.freePort();
  static final int SECURE_PORT = Server.freePort();
  public static final String BROKERS = "127.0.0.1:" + PORT;
  public static final String PASSWORD = "kafka-password";

  private static final int CONTROLLER_PORT = Server.freePort();
  private static final Path JARS = Path.of("target/kafka-broker").toAbsolutePath();
  private static final String JAVA_BIN = System.getProperty("java.home") + "/bin/";

  static Server broker;
  public static Admin admin;

  public final String in = "in-" + UUID.randomUUID();
  public final String out = "out-" + UUID.randomUUID();

  @BeforeEach
  void startTheBroker() throws Exception {
    Assumptions.assumeTrue(Files.isDirectory(JARS), "scripts/test has not fetched Kafka");
    if (broker == null) {
      Server first = new Server();
      first.prepare(
          List.of(
              (JAVA_BIN
                      + "keytool -genkeypair -keyalg EC -dname CN=broker -ext san=ip:127.0.0.1"
                      + " -keystore keys.p12 -storepass keys-password")
                  .split(" ")));
      startBroker(
          first,
          1,
          """
          process.roles=broker,controller
          listeners=PLAINTEXT://%s,SASL_SSL://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d
          ssl.keystore.location=keys.p12
          ssl.keystore.password=keys-password
          sasl.enabled.mechanisms=PLAIN
          listener.name.sasl_ssl.plain.sasl.jaas.config=\
          org.apache.kafka.common.security.plain.PlainLoginModule required user_tester="%s";
          """
              .formatted(BROKERS, SECURE_PORT, CONTROLLER_PORT, PASSWORD));
      admin = Admin.create(Map.of("bootstrap.servers", BROKERS));
      broker = first;
    }
  }

  static void startBroker(Server server, int id, String settings) throws Exception {
    Files.writeString(
        server.home.resolve("settings"),
        settings
            + """
            node.id=%d
            log.dirs=data
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@127.0.0.1:%d
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
            auto.create.topics.enable=false
            create.topic.policy.class.name=dev.txn.cli.kafka.ManagedTopicPolicy
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            log.cleaner.backoff.ms=200
            log.cleaner.dedupe.buffer.size=2000000
            broker.session.timeout.ms=4000
            broker.heartbeat.interval.ms=500
            """
                .formatted(id, CONTROLLER_PORT));
    Path policy =
        Path.of(
            ManagedTopicPolicy.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Function<String, List<String>> java =
        rest ->
            Stream.concat(
                    Stream.of(JAVA_BIN + "java", "-Xmx512m", "-cp", JARS + "/*:" + policy),
                    Stream.of((Server.QUICK_JAVA + " " + rest).split(" ")))
                .toList();
    server.prepare(
        java.apply("kafka.tools.StorageTool format -t dHhuLXRlc3QtY2x1c3Rlcg -c settings"));
    server.start(
        java.apply("kafka.Kafka settings"), () -> server.said().contains("Kafka Server started"));
  }

  public static void create(NewTopic topic) throws Exception {
    admin.createTopics(List.of(topic)).all().get();
    while (!admin.listTopics().names().get().contains(topic.name())) {
      Thread.sleep(20);
    }
  }

  public static KafkaProducer<String, String> producer(Map<String, Object> more) {
    Map<String, Object> config = new HashMap<>(more);
    config.put("bootstrap.servers", BROKERS);
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  public void topic(int partitions) throws Exception {
    create(new NewTopic(in, partitions, (short) 1));
  }

  /** Sends records with the ids from {@code first} to {@code last}. */
  public void send(int partition, long first, long last) {
    send(
        LongStream.rangeClosed(first, last)
            .mapToObj(id -> new ProducerRecord<>(in, partition, "k" + id, "{\"id\":" + id + "}"))
            .toList());
  }

  public static void send(List<ProducerRecord<String, String>> records) {
    try (KafkaProducer<String, String> producer = producer(Map.of())) {
      assertThat(records.stream().map(producer::send).toList()).allSatisfy(Future::get);
    }
  }

  /** The start of a pipeline that reads ids. */
  public String reading(String settings) {
    return "name: p\nretry: {attempts: 1}\ncoordinator: {type: kafka, brokers: '"
        + BROKERS
        + "', topics: "
        + in
        + ", "
        + settings
        + "}\n"
        + "emitter: {type: kafka, columns: {id: bigint}}\n";
  }

  public String writing(String settings) {
    return "outputs:\n  topic: {type: kafka, brokers: '"
        + BROKERS
        + "', topic: "
        + out
        + ", "
        + settings
        + "}\n";
  }

  /** Each record of the output's topic as KEY=VALUE. */
  public List<String> received(String isolation) {
    return recordsOf(out, isolation);
  }

  public static List<String> recordsOf(String topic, String isolation) {
    List<String> records = new ArrayList<>();
    try (KafkaConsumer<String, String> consumer =
        new KafkaConsumer<>(
            Map.of(
                "bootstrap.servers",
                BROKERS,
                "isolation.level",
                isolation,
                "auto.offset.reset",
                "earliest"),
            new StringDeserializer(),
            new StringDeserializer())) {
      TopicPartition only = new TopicPartition(topic, 0);
      consumer.assign(List.of(only));
      for (long end = consumer.endOffsets(List.of(only)).get(only);
          consumer.position(only) < end; ) {
        consumer
            .poll(Duration.ofMillis(100))
            .forEach(record -> records.add(record.key() + "=" + record.value()));
      }
    }
    return records;
  }

  public List<String> received() {
    return received("read_committed");
  }
}
