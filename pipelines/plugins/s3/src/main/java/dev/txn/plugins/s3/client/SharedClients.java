package dev.txn.plugins.s3.client;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Shares one client, with its connections and credentials, among all who reach a store in the same
 * way, such as the outputs of a template.
 */
final class SharedClients {
  private static final Map<Key, Shared> CLIENTS = new HashMap<>();

  /** All that a client is built from. */
  record Key(
      @Nullable String endpoint,
      @Nullable String region,
      Duration timeout,
      Map<String, String> environment) {}

  private record Shared(S3Client client, int users) {}

  private SharedClients() {}

  static synchronized S3Client acquire(Key key, Supplier<S3Client> builder) {
    Shared known = CLIENTS.get(key);
    Shared shared =
        known == null
            ? new Shared(builder.get(), 1)
            : new Shared(known.client(), known.users() + 1);
    CLIENTS.put(key, shared);
    return shared.client();
  }

  /** Closes the client once its last user has released it. */
  static synchronized void release(Key key) {
    Shared shared = requireNonNull(CLIENTS.remove(key));
    if (shared.users() == 1) {
      shared.client().close();
    } else {
      CLIENTS.put(key, new Shared(shared.client(), shared.users() - 1));
    }
  }
}
