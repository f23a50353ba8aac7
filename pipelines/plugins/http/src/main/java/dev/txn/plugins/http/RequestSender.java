package dev.txn.plugins.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import dev.txn.api.settings.SettingException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Makes requests, follows redirects, and waits out rate limits. Credentials go only to the origin
 * of the pipeline's own URL.
 */
final class RequestSender {
  private static final int MAX_REDIRECTS = 10;
  private static final int MAX_WAITS = 4;

  private static final int EXCERPT_CHARS = 300;
  private static final Set<Integer> TRANSIENT_STATUSES = Set.of(408, 409, 425, 429);

  /**
   * Senders share clients, since each has a thread and connections, and a template may have
   * hundreds of outputs.
   */
  private static final Map<ClientKey, HttpClient> CLIENTS = new ConcurrentHashMap<>();

  static {
    // Otherwise Java silently drops the proxy's password when it opens a tunnel for https.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
  }

  private final URI configuredUrl;
  private final Map<String, String> headers;
  private final Duration idleTimeout;
  private final PluginContext context;
  private final Proxies proxies;

  private record ClientKey(Duration timeout, Map<String, String> environment) {}

  /** A request without its URL, which a redirect may change. {@code body} is null for none. */
  record Request(String method, Map<String, String> headers, @Nullable Path body) {
    static final Request GET = new Request("GET", Map.of(), null);
  }

  /**
   * A successful response, with the URL at which the redirects ended. Its body is complete and
   * decompressed.
   */
  record Response(URI uri, int status, HttpHeaders headers, Path body) {}

  /**
   * Creates a sender that gives up on a server which stays silent for longer than the given time.
   */
  RequestSender(
      UrlTemplate address,
      @Nullable Map<String, String> headers,
      Duration maxWait,
      PluginContext context) {
    this.configuredUrl = address.fill(Map.of());
    this.headers = requireNonNullElse(headers, Map.of());
    this.idleTimeout = maxWait;
    this.context = context;
    this.proxies = new Proxies(context.environment());
  }

  /**
   * Validates headers, for the constructors of settings records. A line break in a value could
   * inject more headers.
   */
  static void requireWellFormed(@Nullable Map<String, String> headers) {
    for (Map.Entry<String, String> header :
        requireNonNullElse(headers, Map.<String, String>of()).entrySet()) {
      try {
        HttpRequest.newBuilder().header(header.getKey(), header.getValue());
      } catch (IllegalArgumentException e) {
        throw new SettingException(
            "headers",
            "the header \"" + header.getKey() + "\" cannot be sent",
            "a value cannot have a line break, and txn itself sets Host, Connection and"
                + " Content-Length");
      }
    }
  }

  /** Connects to the server or its proxy, and sends nothing. */
  void probe() {
    URI target = proxies.proxyFor(configuredUrl).orElse(configuredUrl);
    try (Socket socket = new Socket()) {
      socket.connect(
          new InetSocketAddress(target.getHost(), UrlTemplate.port(target)),
          (int) Math.min(idleTimeout.toMillis(), 10_000));
    } catch (IOException e) {
      throw new TxnException(
          ErrorCode.SERVER_UNAVAILABLE,
          "cannot connect to " + UrlTemplate.origin(target) + ": " + reason(e),
          "check \"url\", and the proxy variables",
          e);
    }
  }

  Response send(URI first, Request request, Path bodyFile, RequestDeadline deadline)
      throws IOException {
    URI uri = first;
    int redirects = 0;
    for (int waits = 0; ; ) {
      HttpResponse<Path> response = exchange(uri, request, bodyFile);
      int status = response.statusCode();
      Optional<String> location = response.headers().firstValue("Location");
      Optional<Duration> wait = RateLimits.requestedWait(status, response.headers(), waits);
      // A request with a body follows only 307 and 308. Any other redirect would turn a POST into a
      // GET, whose success does not mean that the rows arrived.
      if (location.isPresent()
          && (request.body() == null ? status / 100 == 3 : status == 307 || status == 308)
          && redirects++ < MAX_REDIRECTS) {
        uri = UrlTemplate.resolve(uri, location.get());
      } else if (status / 100 == 2 && status != 206) {
        return new Response(uri, status, response.headers(), ResponseBodies.decompress(response));
      } else if (wait.isPresent() && waits++ < MAX_WAITS && deadline.allows(wait.get())) {
        context.warn(
            UrlTemplate.displayUrl(uri)
                + " answered "
                + status
                + "; waiting "
                + wait.get().toSeconds()
                + "s");
        sleep(wait.get());
      } else {
        throw new TxnException(
            codeOf(status, wait.isPresent()),
            UrlTemplate.displayUrl(uri)
                + " answered "
                + status
                + wait.map(left -> ", and asks to wait another " + left.toSeconds() + "s")
                    .orElse("")
                + excerpt(response),
            hint(status, wait, deadline));
      }
    }
  }

  private @Nullable String hint(int status, Optional<Duration> wait, RequestDeadline deadline) {
    if (wait.isPresent()) {
      return deadline.allows(wait.get())
          ? "run again later"
          : "run again later, or raise " + deadline.setting();
    }
    return status == 401 || status == 403
        ? "check the credentials in \"headers\" or \"url\", which are sent only to "
            + UrlTemplate.origin(configuredUrl)
        : null;
  }

  private HttpResponse<Path> exchange(URI uri, Request request, Path bodyFile) throws IOException {
    Files.deleteIfExists(bodyFile);
    AtomicBoolean isAnswering = new AtomicBoolean();
    CompletableFuture<HttpResponse<Path>> pending =
        client()
            .sendAsync(
                build(uri, request),
                head -> {
                  isAnswering.set(true);
                  return HttpResponse.BodySubscribers.ofFile(bodyFile);
                });
    try {
      return ResponseBodies.await(pending, isAnswering, bodyFile, idleTimeout);
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      throw new TxnException(
          cause instanceof SSLException && !isAnswering.get() && reason(cause).contains("certif")
              ? ErrorCode.INVALID_CONNECTION
              : ErrorCode.SERVER_UNAVAILABLE,
          UrlTemplate.displayUrl(uri)
              + (isAnswering.get() ? " broke its answer off: " : " did not answer: ")
              + reason(cause),
          null,
          cause);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the attempt was ended");
    } finally {
      pending.cancel(true);
    }
  }

  private HttpRequest build(URI uri, Request request) throws FileNotFoundException {
    Path body = request.body();
    HttpRequest.Builder builder =
        HttpRequest.newBuilder(URI.create(uri.toString().replaceFirst("^(\\w+://)[^/?#]*@", "$1")))
            .method(
                request.method(),
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofFile(body))
            .setHeader("User-Agent", "txn")
            .setHeader("Accept-Encoding", "gzip");
    request.headers().forEach(builder::setHeader);
    if (UrlTemplate.origin(uri).equals(UrlTemplate.origin(configuredUrl))) {
      UrlTemplate.basicLogin(configuredUrl)
          .ifPresent(login -> builder.setHeader("Authorization", login));
      headers.forEach(builder::setHeader);
    }
    proxies
        .proxyFor(uri)
        .flatMap(UrlTemplate::basicLogin)
        .ifPresent(login -> builder.setHeader("Proxy-Authorization", login));
    return builder.build();
  }

  private HttpClient client() {
    return CLIENTS.computeIfAbsent(
        new ClientKey(idleTimeout, Map.copyOf(context.environment())),
        key ->
            HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(idleTimeout)
                .proxy(new Proxies(key.environment()))
                .build());
  }

  private static void sleep(Duration duration) throws InterruptedIOException {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the attempt was ended");
    }
  }

  /**
   * Returns the start of the body, for an error message. Servers often quote the key that they
   * refuse, so secrets are masked before the text is truncated.
   */
  private String excerpt(HttpResponse<Path> response) {
    try (InputStream in = Files.newInputStream(ResponseBodies.decompress(response))) {
      String text = new String(in.readNBytes(1 << 16), UTF_8);
      for (String word :
          Stream.concat(
                  headers.values().stream(),
                  Stream.of(
                      requireNonNullElse(configuredUrl.getQuery(), ""),
                      requireNonNullElse(configuredUrl.getUserInfo(), ""),
                      UrlTemplate.basicLogin(configuredUrl).orElse("")))
              .flatMap(value -> Stream.of(value.split("[\\s&=:]", -1)))
              .filter(word -> word.length() >= 8)
              .toList()) {
        text = text.replace(word, "***");
      }
      text = text.strip().replaceAll("\\s+", " ");
      return text.isEmpty()
          ? ""
          : ": "
              + (text.length() > EXCERPT_CHARS ? text.substring(0, EXCERPT_CHARS) + "..." : text);
    } catch (IOException | TxnException e) {
      return "";
    }
  }

  private static String reason(Throwable failure) {
    if (failure instanceof HttpTimeoutException || failure instanceof SocketTimeoutException) {
      return "it was silent for longer than \"timeout\"";
    } else if (failure instanceof UnknownHostException
        || failure.getCause() instanceof UnresolvedAddressException) {
      return "the host is unknown";
    }
    return failure instanceof ConnectException
        ? "nothing accepts the connection"
        : requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
  }

  private static ErrorCode codeOf(int status, boolean asksToWait) {
    if (asksToWait) {
      // This is not retried, since the engine's own retry would come too soon.
      return ErrorCode.RATE_LIMITED;
    } else if (status / 100 == 5 || TRANSIENT_STATUSES.contains(status)) {
      return ErrorCode.SERVER_UNAVAILABLE;
    }
    return status == 401 || status == 403 || status == 407
        ? ErrorCode.ACCESS_DENIED
        : ErrorCode.SERVER_REFUSED;
  }
}
