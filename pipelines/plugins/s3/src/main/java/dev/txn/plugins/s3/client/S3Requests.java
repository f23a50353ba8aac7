package dev.txn.plugins.s3.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.EncodingType;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * Sends requests to one S3 store, and turns the SDK's failures into {@link TxnException}s with
 * hints. The SDK's client is acquired on first use.
 */
public final class S3Requests implements AutoCloseable {
  public static final int NOT_FOUND = 404;
  public static final int CONFLICT = 409;
  public static final int CONDITION_FAILED = 412;

  private static final Pattern SESSION_ENDED =
      Pattern.compile("(?i)re-?authenticate|token is expired");

  private final S3ConnectionSettings settings;
  private final Map<String, String> environment;
  private final SharedClients.Key clientKey;
  private @Nullable S3Client client;

  public S3Requests(S3ConnectionSettings settings, PluginContext context) {
    this.settings = settings;
    this.environment = Map.copyOf(context.environment());
    this.clientKey =
        new SharedClients.Key(
            settings.endpoint(), settings.region(), settings.timeout(), environment);
  }

  /** Makes a request that changes nothing, or may be repeated. */
  public <T> T send(S3Address subject, Function<S3Client, T> request) {
    return sendAllowing(subject, request, refusal -> false).orElseThrow();
  }

  /**
   * As {@link #send}, but returns empty if the store answers with an error that {@code expected}
   * accepts.
   */
  public <T> Optional<T> sendAllowing(
      S3Address subject, Function<S3Client, T> request, Predicate<S3Exception> expected) {
    try {
      return Optional.of(request.apply(client()));
    } catch (SdkException e) {
      if (e instanceof S3Exception refusal
          && !codeOf(refusal).equals("NoSuchBucket")
          && expected.test(refusal)) {
        return Optional.empty();
      }
      throw translateFailure(subject, e);
    }
  }

  public static Predicate<S3Exception> hasStatus(Integer... codes) {
    return refusal -> List.of(codes).contains(refusal.statusCode());
  }

  public Optional<HeadObjectResponse> head(S3Address object) {
    return sendAllowing(
        object,
        s3 -> s3.headObject(request -> request.bucket(object.bucket()).key(object.key())),
        hasStatus(NOT_FOUND));
  }

  public void delete(S3Address object) {
    send(
        object,
        s3 -> s3.deleteObject(request -> request.bucket(object.bucket()).key(object.key())));
  }

  /**
   * Visits every object whose key starts with the prefix, page after page. Unless {@code isDeep},
   * keys with a slash after the prefix are left out.
   */
  public void list(S3Address prefix, boolean isDeep, Consumer<S3Object> visitor) {
    send(
        prefix,
        s3 -> {
          s3.listObjectsV2Paginator(
                  request ->
                      request
                          .bucket(prefix.bucket())
                          .prefix(prefix.key())
                          .delimiter(isDeep ? null : "/")
                          .encodingType(EncodingType.URL))
              .contents()
              .forEach(visitor);
          return true;
        });
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      SharedClients.release(clientKey);
      client = null;
    }
  }

  private TxnException translateFailure(S3Address subject, SdkException failure) {
    String place = subject + (endpoint() == null ? "" : " at " + endpoint());
    if (failure instanceof S3Exception refusal) {
      int status = refusal.statusCode();
      String said =
          Stream.of(
                  codeOf(refusal),
                  refusal.awsErrorDetails() == null
                      ? null
                      : refusal.awsErrorDetails().errorMessage())
              .filter(part -> part != null && !part.isEmpty())
              .collect(joining(": "));
      boolean canPass =
          status >= 500
              || status == CONFLICT
              || refusal.isThrottlingException()
              || codeOf(refusal).equals("RequestTimeout");
      ErrorCode refused = status == 403 ? ErrorCode.ACCESS_DENIED : ErrorCode.SERVER_REFUSED;
      return new TxnException(
          canPass ? ErrorCode.SERVER_UNAVAILABLE : refused,
          place + ": HTTP " + status + (said.isEmpty() ? "" : ", " + said),
          hintFor(status, said),
          failure);
    } else if (String.valueOf(failure.getMessage()).startsWith("Unable to load credentials")) {
      // The chain lists why each of its providers failed, and a profile's reason may be that its
      // session has ended.
      if (SESSION_ENDED.matcher(failure.getMessage()).find()) {
        return new TxnException(
            ErrorCode.ACCESS_DENIED,
            place + ": the profile's session has ended",
            "run aws login, or aws sso login, again",
            failure);
      }
      return new TxnException(
          ErrorCode.ACCESS_DENIED,
          place + ": no credentials were found",
          "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give the machine a"
              + " role. cron does not set your shell's variables",
          failure);
    }
    Throwable root =
        Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .reduce(failure, (outer, inner) -> inner);
    return new TxnException(
        ErrorCode.SERVER_UNAVAILABLE,
        place
            + ": "
            + (root instanceof UnknownHostException ? "no address is known for " : "")
            + root.getMessage(),
        "check \"endpoint\" and the network",
        failure);
  }

  /**
   * Returns the hint for an error, whose code and message are in {@code said}. Amazon answers 403
   * for other causes than bad credentials too.
   */
  private static @Nullable String hintFor(int status, String said) {
    if (said.startsWith("InvalidObjectState")) {
      return "the object is archived. Restore it (aws s3api restore-object), and run the same"
          + " command again once that is done";
    } else if (said.startsWith("KMS.") || said.contains(" kms:")) {
      return "the object or the bucket is encrypted with a KMS key. That key must be enabled, and"
          + " txn needs kms:Decrypt on it, and kms:GenerateDataKey to write";
    } else if (status == 403) {
      return "check the credentials and the clock. The manual page txn-s3 lists the rights that txn"
          + " needs";
    }
    return said.startsWith("NoSuchBucket") ? "create the bucket, or correct \"path\"" : null;
  }

  private static String codeOf(S3Exception refusal) {
    return refusal.awsErrorDetails() == null
        ? ""
        : requireNonNullElse(refusal.awsErrorDetails().errorCode(), "");
  }

  private synchronized S3Client client() {
    if (client == null) {
      client = SharedClients.acquire(clientKey, this::buildClient);
    }
    return client;
  }

  private S3Client buildClient() {
    S3ClientBuilder builder =
        S3Client.builder()
            .region(region())
            .credentialsProvider(credentials())
            .httpClientBuilder(
                Apache5HttpClient.builder()
                    .connectionTimeout(settings.timeout())
                    .socketTimeout(settings.timeout()))
            // Not every store knows the newer checksums. Uploads carry an MD5 instead.
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
            // Few retries here, since the engine retries too and the two counts multiply.
            .overrideConfiguration(all -> all.retryStrategy(retries -> retries.maxAttempts(2)));
    String endpoint = endpoint();
    S3ConnectionSettings.requireWellFormed(endpoint, null);
    return (endpoint == null
            ? builder.crossRegionAccessEnabled(true)
            : builder.endpointOverride(URI.create(endpoint)).forcePathStyle(true))
        .build();
  }

  private @Nullable String endpoint() {
    return Optional.ofNullable(settings.endpoint())
        .or(() -> environmentVariable("AWS_ENDPOINT_URL_S3"))
        .or(() -> environmentVariable("AWS_ENDPOINT_URL"))
        .orElse(null);
  }

  /**
   * Finds the region without asking EC2's instance metadata: Amazon redirects to the right region
   * anyway, and the instance's region says nothing about other stores.
   */
  private Region region() {
    try {
      return Optional.ofNullable(settings.region())
          .or(() -> environmentVariable("AWS_REGION"))
          .or(() -> environmentVariable("AWS_DEFAULT_REGION"))
          .map(Region::of)
          .orElseGet(() -> new AwsProfileRegionProvider().getRegion());
    } catch (SdkException e) {
      return Region.US_EAST_1;
    }
  }

  /**
   * Takes the keys from the plugin's environment, or else uses the SDK's chain. The chain reads the
   * same variables, but only from the process's environment, which may differ when txn is used as a
   * library.
   */
  private AwsCredentialsProvider credentials() {
    Optional<String> id = environmentVariable("AWS_ACCESS_KEY_ID");
    Optional<String> secret = environmentVariable("AWS_SECRET_ACCESS_KEY");
    Optional<String> token = environmentVariable("AWS_SESSION_TOKEN");
    if (id.isEmpty() || secret.isEmpty()) {
      return DefaultCredentialsProvider.builder().build();
    }
    return StaticCredentialsProvider.create(
        token.isEmpty()
            ? AwsBasicCredentials.create(id.get(), secret.get())
            : AwsSessionCredentials.create(id.get(), secret.get(), token.get()));
  }

  private Optional<String> environmentVariable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }
}
