package dev.txn.plugins.kafka;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.PluginContext;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Creates the admin client, the consumers and the producers for one cluster. Nothing connects until
 * it is first used.
 */
final class KafkaClients implements AutoCloseable {
  private static final Set<String> RESERVED =
      Set.of(
          "bootstrap.servers",
          "isolation.level",
          "auto.offset.reset",
          "enable.auto.commit",
          "group.id",
          "transactional.id",
          "enable.idempotence",
          "acks",
          "key.serializer",
          "value.serializer",
          "key.deserializer",
          "value.deserializer");

  private static final int LINGER_MILLIS = 5;

  private final BrokerSettings settings;
  private final Map<String, String> userProperties = new HashMap<>();
  private final ClientFailures failures;
  private @Nullable Admin admin;

  KafkaClients(BrokerSettings settings, PluginContext context) {
    this.settings = settings;
    requireNonNullElse(settings.properties(), Map.<String, String>of())
        .forEach(
            (name, value) ->
                userProperties.put(
                    name,
                    name.endsWith("store.location")
                        ? context.pipelineFolder().resolve(value).toString()
                        : value));
    this.failures = new ClientFailures(settings, userProperties);
  }

  static boolean isReserved(String property) {
    return RESERVED.contains(property);
  }

  Duration timeout() {
    return settings.timeout();
  }

  ClientFailures failures() {
    return failures;
  }

  Optional<String> property(String name) {
    return Optional.ofNullable(userProperties.get(name));
  }

  /** Warns of unknown properties. Kafka ignores them, so a misspelt property would go unnoticed. */
  void warnOfUnknownProperties(PluginContext context) {
    List<Set<String>> known =
        withPluginClassLoader(
            () ->
                List.of(
                    ConsumerConfig.configNames(),
                    ProducerConfig.configNames(),
                    AdminClientConfig.configNames()));
    userProperties.keySet().stream()
        .filter(name -> known.stream().noneMatch(names -> names.contains(name)))
        .sorted()
        .forEach(name -> context.warn("Kafka's client has no property \"" + name + "\""));
  }

  Admin admin() {
    if (admin == null) {
      admin = create(Admin::create, Map.of());
    }
    return admin;
  }

  KafkaConsumer<byte[], byte[]> newConsumer() {
    return create(
        config ->
            new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()),
        Map.of(
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "none",
            "enable.auto.commit",
            false,
            "allow.auto.create.topics",
            false,
            // A fetch that waits at the end of one partition would hold up the first fetch of the
            // next.
            "fetch.max.wait.ms",
            20,
            "max.partition.fetch.bytes",
            4 << 20,
            "max.poll.records",
            5000));
  }

  KafkaProducer<byte[], byte[]> newProducer(String transactionalId) {
    long delivery =
        Math.max(2L * timeoutMillis(), millisProperty("request.timeout.ms", 0))
            + millisProperty("linger.ms", LINGER_MILLIS);
    return create(
        config -> new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()),
        Map.of(
            "transactional.id",
            transactionalId,
            "transaction.timeout.ms",
            300_000,
            "max.block.ms",
            timeoutMillis(),
            "linger.ms",
            LINGER_MILLIS,
            "batch.size",
            1 << 17,
            "request.timeout.ms",
            (int)
                Math.max(
                    0,
                    Math.min(
                        timeoutMillis(),
                        millisProperty("delivery.timeout.ms", delivery)
                            - millisProperty("linger.ms", LINGER_MILLIS))),
            "delivery.timeout.ms",
            (int) Math.min(Integer.MAX_VALUE, delivery)));
  }

  /** Describes a topic; empty if the topic does not exist. */
  Optional<TopicDescription> describeTopic(String topic) {
    try {
      return Optional.ofNullable(
          await(admin().describeTopics(List.of(topic)).allTopicNames()).get(topic));
    } catch (TopicAuthorizationException e) {
      // The client's exception does not name the topic.
      throw new TopicAuthorizationException(Set.of(topic));
    } catch (UnknownTopicOrPartitionException e) {
      return Optional.empty();
    }
  }

  KafkaFuture<ListOffsetsResult.ListOffsetsResultInfo> listOffset(
      TopicPartition partition, OffsetSpec which, IsolationLevel level) {
    return admin()
        .listOffsets(Map.of(partition, which), new ListOffsetsOptions(level))
        .partitionResult(partition);
  }

  /**
   * Waits for a result, and throws a failure as a {@link KafkaException}. The client's own timeout
   * limits the wait.
   */
  static <T> T await(Future<T> answer) {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException own ? own : new KafkaException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Polls until the condition holds, and says whether it did within the timeout. */
  boolean awaitCondition(BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > timeout().toNanos()) {
        return false;
      }
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
    return true;
  }

  <T> T call(Supplier<T> question) {
    try {
      return question.get();
    } catch (KafkaException e) {
      throw failures.translate(e);
    }
  }

  @Override
  public void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
      admin = null;
    }
  }

  private int timeoutMillis() {
    return (int) Math.min(Integer.MAX_VALUE / 4, timeout().toMillis());
  }

  /**
   * Returns a numeric property that the user has set, or else {@code otherwise}. The client itself
   * reports a value that is not a number.
   */
  private long millisProperty(String name, long otherwise) {
    return property(name)
        .map(String::strip)
        .filter(text -> text.matches("\\d{1,10}"))
        .map(Long::parseLong)
        .orElse(otherwise);
  }

  private <T> T create(Function<Map<String, Object>, T> constructor, Map<String, Object> defaults) {
    Map<String, Object> config = new HashMap<>();
    config.put("bootstrap.servers", String.join(",", settings.brokers()));
    config.put("enable.metrics.push", false);
    config.put("metric.reporters", "");
    // A client refuses to start if one request may take longer than a whole call. So our timeouts
    // make room for those that the user has set.
    config.put(
        "default.api.timeout.ms",
        (int) Math.max(timeoutMillis(), millisProperty("request.timeout.ms", 0)));
    config.put(
        "request.timeout.ms",
        (int) Math.min(timeoutMillis(), millisProperty("default.api.timeout.ms", timeoutMillis())));
    config.putAll(defaults);
    config.putAll(userProperties);
    try {
      return withPluginClassLoader(() -> constructor.apply(config));
    } catch (KafkaException e) {
      throw failures.cannotStart(e);
    }
  }

  /**
   * Runs the work with this plugin's class loader as the thread's context class loader. Kafka and
   * JAAS find classes through that loader, and a client's own threads inherit it.
   */
  private static <T> T withPluginClassLoader(Supplier<T> work) {
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(KafkaClients.class.getClassLoader());
    try {
      return work.get();
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }
}
