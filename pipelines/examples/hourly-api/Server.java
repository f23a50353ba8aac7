import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A small API with a reading every 20 minutes, one to a page; and a webhook that ignores repeats.
 */
final class Server {
  private Server() {}

  public static void main(String[] arguments) throws IOException {
    int port = Integer.parseInt(System.getenv().getOrDefault("PORT", "8642"));
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    Set<String> keys = ConcurrentHashMap.newKeySet();
    server.createContext(
        "/readings", exchange -> answer(exchange, page(exchange.getRequestURI().getQuery())));
    server.createContext(
        "/hook",
        exchange -> {
          if (keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"))) {
            exchange.getRequestBody().transferTo(System.out);
          }
          answer(exchange, "{}");
        });
    server.start();
    System.out.println("listening on " + server.getAddress().getPort());
  }

  private static String page(String query) {
    Map<String, String> values = new HashMap<>();
    for (String pair : query.split("&")) {
      values.put(pair.split("=")[0], pair.split("=")[1]);
    }
    Instant at = Instant.parse(values.getOrDefault("after", values.get("from")));
    Instant next = at.plus(Duration.ofMinutes(20));
    return "{\"data\": [{\"at\": \"%s\", \"watts\": %d}], \"next\": \"%s\"}"
        .formatted(
            at,
            at.getEpochSecond() % 997,
            next.isBefore(Instant.parse(values.get("to"))) ? next : "");
  }

  private static void answer(HttpExchange exchange, String body) throws IOException {
    exchange.sendResponseHeaders(200, 0);
    exchange.getResponseBody().write(body.getBytes(UTF_8));
    exchange.close();
  }
}
