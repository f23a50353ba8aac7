package dev.txn.plugins.kafka;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Makes the clients for one cluster, and puts their failures into our words. It connects when it is
 * first asked.
 */
final class Cluster implements AutoCloseable {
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
  private static final Pattern CONFIDENTIAL = Pattern.compile("password|secret|jaas|\\.key$");

  private final Brokers settings;
  private final Map<String, String> given = new HashMap<>();
  private @Nullable Admin admin;

  Cluster(Brokers settings, PluginContext context) {
    this.settings = settings;
    requireNonNullElse(settings.properties(), Map.<String, String>of())
        .forEach(
            (name, value) ->
                given.put(
                    name,
                    name.endsWith("store.location")
                        ? context.pipelineFolder().resolve(value).toString()
                        : value));
  }

  static boolean isReserved(String property) {
    return RESERVED.contains(property);
  }

  Duration timeout() {
    return settings.timeout();
  }

  Optional<String> property(String name) {
    return Optional.ofNullable(given.get(name));
  }

  /** Kafka passes over a property that it does not know, so a misspelt one would go unseen. */
  void warnOfUnknownProperties(PluginContext context) {
    List<Set<String>> known =
        withOwnClasses(
            () ->
                List.of(
                    ConsumerConfig.configNames(),
                    ProducerConfig.configNames(),
                    AdminClientConfig.configNames()));
    given.keySet().stream()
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
    long patience = timeout().toMillis();
    return create(
        config -> new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()),
        Map.of(
            "transactional.id",
            transactionalId,
            "transaction.timeout.ms",
            300_000,
            "max.block.ms",
            patience,
            "linger.ms",
            5,
            "batch.size",
            1 << 17,
            "delivery.timeout.ms",
            (int) Math.min(Integer.MAX_VALUE, 2 * patience + 5)));
  }

  /** Empty if there is no such topic. */
  Optional<TopicDescription> describe(String topic) {
    try {
      return Optional.ofNullable(
          await(admin().describeTopics(List.of(topic)).allTopicNames()).get(topic));
    } catch (TopicAuthorizationException e) {
      // It does not say which.
      throw new TopicAuthorizationException(Set.of(topic));
    } catch (UnknownTopicOrPartitionException e) {
      return Optional.empty();
    }
  }

  KafkaFuture<ListOffsetsResult.ListOffsetsResultInfo> offset(
      TopicPartition partition, OffsetSpec which, IsolationLevel level) {
    return admin()
        .listOffsets(Map.of(partition, which), new ListOffsetsOptions(level))
        .partitionResult(partition);
  }

  /**
   * The answer, or the {@link KafkaException} that came in its place. The client bounds the wait.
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

  <T> T ask(Supplier<T> question) {
    try {
      return question.get();
    } catch (KafkaException e) {
      throw explain(e);
    }
  }

  /** For a call that has changed nothing. */
  TxnException explain(KafkaException failure) {
    List<Throwable> causes =
        Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause).toList();
    Predicate<Class<?>> has = kind -> causes.stream().anyMatch(kind::isInstance);
    String place = "Kafka at " + String.join(",", settings.brokers());
    String said =
        masked(
            causes.stream()
                .filter(cause -> cause.getMessage() != null)
                .reduce((outer, inner) -> inner)
                .map(Cluster::inWords)
                .orElse(failure.toString()));
    if (has.test(AuthenticationException.class)) {
      return new TxnException(
          Fault.PERMANENT,
          place + ": logging in failed: " + said,
          "check the credentials and certificates in \"properties\"",
          failure);
    } else if (has.test(AuthorizationException.class)) {
      return new TxnException(
          Fault.PERMANENT,
          place + " refuses: " + said,
          "the manual page txn-kafka lists the rights that txn needs",
          failure);
    } else if (has.test(TimeoutException.class)) {
      return new TxnException(
          Fault.PASSING,
          place
              + " gave no answer within "
              + timeout().toMillis() / 1000.0
              + "s: "
              + whyUnreachable().orElse(said),
          "check \"brokers\", the addresses that they advertise, and security.protocol in"
              + " \"properties\"",
          failure);
    }
    boolean canPass =
        Stream.of(
                RetriableException.class,
                ProducerFencedException.class,
                InvalidProducerEpochException.class,
                InvalidPidMappingException.class,
                WakeupException.class,
                InterruptException.class)
            .anyMatch(has);
    return new TxnException(
        canPass ? Fault.PASSING : Fault.PERMANENT,
        place + ": " + said,
        has.test(RecordTooLargeException.class)
            ? "set max.request.size and batch.size in \"properties\" to at most the topic's"
                + " max.message.bytes. A larger row is then a bad record"
            : null,
        failure);
  }

  @Override
  public void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
      admin = null;
    }
  }

  private <T> T create(Function<Map<String, Object>, T> constructor, Map<String, Object> defaults) {
    Map<String, Object> config = new HashMap<>(defaults);
    int patience = (int) Math.min(Integer.MAX_VALUE / 4, timeout().toMillis());
    config.putAll(
        Map.of(
            "bootstrap.servers",
            String.join(",", settings.brokers()),
            "default.api.timeout.ms",
            patience,
            "request.timeout.ms",
            patience,
            "enable.metrics.push",
            false,
            "metric.reporters",
            ""));
    config.putAll(given);
    try {
      return withOwnClasses(() -> constructor.apply(config));
    } catch (KafkaException e) {
      throw cannotStart(e);
    }
  }

  /** Kafka and JAAS find classes through the thread, and a client's own threads inherit that. */
  private static <T> T withOwnClasses(Supplier<T> work) {
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(Cluster.class.getClassLoader());
    try {
      return work.get();
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  private TxnException cannotStart(KafkaException failure) {
    Throwable root =
        Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .reduce(failure, (outer, inner) -> inner);
    if (Stream.of(root.getStackTrace())
        .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"))) {
      // Its own message quotes parts of the text.
      return new TxnException(
          Fault.PERMANENT,
          "sasl.jaas.config cannot be parsed",
          "it is like: CLASS required username=\"...\" password=\"...\";");
    } else if (String.valueOf(root.getMessage()).startsWith("No resolvable")) {
      return new TxnException(
          Fault.PASSING,
          "no address is known for " + String.join(",", settings.brokers()),
          "check \"brokers\"",
          failure);
    }
    return new TxnException(
        Fault.PERMANENT,
        "Kafka's client cannot start: " + masked(inWords(root)),
        "check \"properties\"",
        failure);
  }

  /** The client says only that it has timed out. */
  private Optional<String> whyUnreachable() {
    String first = settings.brokers().get(0).split(",", 2)[0];
    int colon = first.lastIndexOf(':');
    try (Socket socket = new Socket()) {
      socket.connect(
          new InetSocketAddress(
              first.substring(0, colon), Integer.parseInt(first.substring(colon + 1))),
          1000);
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(first + ": " + e.getMessage());
    }
  }

  private String masked(String message) {
    String masked = message;
    for (Map.Entry<String, String> property : given.entrySet()) {
      if (CONFIDENTIAL.matcher(property.getKey()).find() && !property.getValue().isEmpty()) {
        masked = masked.replace(property.getValue(), "***");
      }
    }
    return masked;
  }

  private static String inWords(Throwable cause) {
    return cause instanceof NoSuchFileException
        ? cause.getMessage() + ": no such file"
        : String.valueOf(cause.getMessage());
  }
}
