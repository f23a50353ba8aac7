package dev.txn.plugins.kafka;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;

/**
 * Translates the exceptions of Kafka's clients into txn's errors, and masks the secrets from the
 * client properties.
 */
final class ClientFailures {
  private static final Pattern CONFIDENTIAL = Pattern.compile("password|secret|jaas|\\.key$");

  private final BrokerSettings settings;
  private final Map<String, String> properties;

  ClientFailures(BrokerSettings settings, Map<String, String> properties) {
    this.settings = settings;
    this.properties = properties;
  }

  /** Translates the failure of a call that is known to have changed nothing. */
  TxnException translate(KafkaException failure) {
    List<Throwable> causes = causesOf(failure).toList();
    Predicate<Class<?>> has = kind -> causes.stream().anyMatch(kind::isInstance);
    String place = "Kafka at " + String.join(",", settings.brokers());
    String said =
        maskSecrets(
            causes.stream()
                .filter(cause -> cause.getMessage() != null)
                .reduce((outer, inner) -> inner)
                .map(ClientFailures::messageOf)
                .orElse(failure.toString()));
    if (has.test(AuthenticationException.class)) {
      return new TxnException(
          ErrorCode.ACCESS_DENIED,
          place + ": logging in failed: " + said,
          "check the credentials and certificates in \"properties\"",
          failure);
    } else if (has.test(AuthorizationException.class)) {
      return new TxnException(
          ErrorCode.ACCESS_DENIED,
          place + " refuses: " + said,
          "the manual page txn-kafka lists the rights that txn needs",
          failure);
    } else if (has.test(TimeoutException.class)) {
      return new TxnException(
          ErrorCode.SERVER_UNAVAILABLE,
          place
              + " gave no answer within "
              + settings.timeout().toMillis() / 1000.0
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
        canPass ? ErrorCode.SERVER_UNAVAILABLE : ErrorCode.SERVER_REFUSED,
        place + ": " + said,
        has.test(RecordTooLargeException.class)
            ? "set max.request.size and batch.size in \"properties\" to at most the topic's"
                + " max.message.bytes. A larger row is then a bad record"
            : null,
        failure);
  }

  TxnException cannotStart(KafkaException failure) {
    Throwable root = causesOf(failure).reduce(failure, (outer, inner) -> inner);
    if (Stream.of(root.getStackTrace())
        .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"))) {
      // Leave out the client's message, which quotes parts of the JAAS text.
      return new TxnException(
          ErrorCode.INVALID_CONNECTION,
          "sasl.jaas.config cannot be parsed",
          "it is like: CLASS required username=\"...\" password=\"...\";");
    } else if (String.valueOf(root.getMessage()).startsWith("No resolvable")) {
      return new TxnException(
          ErrorCode.SERVER_UNAVAILABLE,
          "no address is known for " + String.join(",", settings.brokers()),
          "check \"brokers\"",
          failure);
    }
    return new TxnException(
        ErrorCode.INVALID_CONNECTION,
        "Kafka's client cannot start: " + maskSecrets(messageOf(root)),
        "check \"properties\"",
        failure);
  }

  /**
   * Tries to connect to the first broker, and returns why that fails. Kafka's client reports only a
   * timeout.
   */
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

  private String maskSecrets(String message) {
    String masked = message;
    for (Map.Entry<String, String> property : properties.entrySet()) {
      if (CONFIDENTIAL.matcher(property.getKey()).find() && !property.getValue().isEmpty()) {
        masked = masked.replace(property.getValue(), "***");
      }
    }
    return masked;
  }

  private static String messageOf(Throwable cause) {
    return cause instanceof NoSuchFileException
        ? cause.getMessage() + ": no such file"
        : String.valueOf(cause.getMessage());
  }

  private static Stream<Throwable> causesOf(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
  }
}
