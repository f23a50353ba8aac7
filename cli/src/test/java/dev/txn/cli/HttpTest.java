package dev.txn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpTest extends InFolder {
  private static final String ONE_WINDOW =
      "{type: window, start: 2026-01-01, end: 2026-01-02, every: 1d, zone: Asia/Tokyo}";

  private final List<HttpServer> servers = new ArrayList<>();
  private final List<String> asked = new CopyOnWriteArrayList<>();

  @AfterEach
  void stopServers() {
    servers.forEach(server -> server.stop(0));
  }

  private String serve(HttpHandler handler) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          asked.add(exchange.getRequestURI().toString());
          handler.handle(exchange);
        });
    server.start();
    servers.add(server);
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Answers by the query. Single quotes in a body stand for double ones. */
  private String serve(Map<String, String> bodies) throws IOException {
    return serve(
        exchange ->
            answer(
                exchange, 200, bodies.get(String.valueOf(exchange.getRequestURI().getRawQuery()))));
  }

  private static void answer(HttpExchange exchange, int status, String body) throws IOException {
    byte[] bytes = body.replace('\'', '"').getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  private void fetch(String coordinator, String url, String settings) throws IOException {
    pipeline(
        "retry: {attempts: 2, backoff: 1ms}\ncoordinator: "
            + coordinator
            + "\nemitter: {type: http, url: '"
            + url
            + "', "
            + settings
            + "}\n"
            + TO_OUT);
  }

  @ParameterizedTest
  @CsvSource({
    "iso,2025-12-31T15%3A00%3A00Z",
    "epoch_ms,1767193200000",
    "'\"%d.%m.%Y %z\"',01.01.2026%20%2B0900"
  })
  void aWindowGoesIntoTheUrlAndValuesComeOutExactly(String format, String from) throws IOException {
    String url =
        serve(
            Map.of(
                "from=" + from,
                "{'took': 3, 'a/b': [{'rows': [\n"
                    + " {'id': 9007199254740993,\n"
                    + " 'x': 1234567890.123456789}]}]}"));
    fetch(ONE_WINDOW, url + "/?from={from}", "records: /a~1b/0/rows, time_format: " + format);
    run();
    assertThat(linesIn("out"))
        .containsExactly("{\"id\":9007199254740993,\"x\":1234567890.123456789}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"[{'id':1},{'id':2}]", "{'id':1}\n{'id':2}\n", "\uFEFF[\n{'id':1},\n{'id':2}\n]"})
  void withNoPointerTheBodyIsTheRecordsPackedOrNot(String body) throws IOException {
    fetch(
        ONE_WINDOW,
        serve(
            exchange -> {
              exchange.getResponseHeaders().add("Content-Encoding", "gzip");
              exchange.sendResponseHeaders(200, 0);
              exchange.getResponseBody().write(gzip(body.replace('\'', '"')));
              exchange.close();
            }),
        "timeout: 9s");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"link", "{url: /next}", "{token: /token, param: p}", "{page: p}"})
  void everyKindOfPagingReachesTheLastPage(String paging) throws IOException {
    String url =
        serve(
            exchange -> {
              String query = exchange.getRequestURI().getQuery();
              int page = query.contains("p=") ? query.charAt(query.length() - 1) - '0' : 1;
              String next = page < 3 ? "?a=b c&p=" + (page + 1) : "";
              exchange
                  .getResponseHeaders()
                  .add(
                      "Link",
                      "</x?p=1>; title=\"a,<b>\"; rel=\"prev\""
                          + (page < 3 ? ", <" + next + ">; rel=\"last next\"" : ""));
              answer(
                  exchange,
                  200,
                  "{'next': '"
                      + next
                      + "', 'data': ["
                      + (page < 4 ? "{'id':" + page + "}" : "")
                      + "], 'token': "
                      + (page < 3 ? page + 1 : null)
                      + "}");
            });
    fetch(ONE_WINDOW, url + "/orders?a=b%20c", "records: /data, next_page: " + paging);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    assertThat(asked).allMatch(uri -> uri.startsWith("/orders?a=b%20c"));
  }

  @Test
  void anEmptyPageWithATokenGoesOnAndALoopCommitsNothing() throws IOException {
    Map<String, String> pages =
        new HashMap<>(
            Map.of(
                "null",
                "{'data': [], 'next': 'A&'}",
                "c=A%26",
                "{'data': [{'id':1}], 'next': 'B'}",
                "c=B",
                "{'data': [{'id':2}], 'next': 'A&'}"));
    fetch(ONE_WINDOW, serve(pages), "records: /data, next_page: {token: /next, param: c}");
    txn("run").exits(1).says("form a loop");
    assertThat(idsIn("out")).isEmpty();
    pages.put("c=B", "{'data': [{'id':2}]}");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aServerThatIgnoresThePageNumberIsALoopToo() throws IOException {
    fetch(
        ONE_WINDOW,
        serve(exchange -> answer(exchange, 200, "id\n1\n")),
        "format: csv, next_page: {page: p}");
    txn("run").exits(1).says("the same records as the one before");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/?c={cursor}', next_cursor: '/data/-/id",
        "', next_page: {token: /next, param: c}, format: 'jsonl"
      })
  void aCursorFollowsTheAnswers(String settings) throws IOException {
    AtomicInteger last = new AtomicInteger(2);
    fetch(
        "{type: cursor, initial: 0}",
        serve(
                exchange -> {
                  int after = Integer.parseInt(exchange.getRequestURI().getQuery().substring(2));
                  answer(
                      exchange,
                      200,
                      after < last.get()
                          ? "{'data': [{'id':" + (after + 1) + "}], 'next': " + (after + 1) + "}"
                          : "{'data': [], 'next': " + after + "}");
                })
            + settings,
        "records: /data");
    run();
    run().says("nothing new");
    last.set(3);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void recordsThatNoCursorCoversAndAWrongPointerAreErrors() throws IOException {
    String url =
        serve(
            Map.of(
                "null",
                "{'data': [{'id':1}], 'next': 'A'}",
                "c=A",
                "{'data': [{'id':2}], 'next': null}"));
    fetch("{type: cursor}", url, "records: /data, next_page: {token: /next, param: c}");
    txn("run").exits(1).says("page 2 has records but no new cursor");
    fetch("{type: cursor}", url, "records: /date, next_page: {token: /next, param: c}");
    txn("run").exits(1).says("no array or object at \"/date\"", "allow_missing");
  }

  @Test
  void retryAfterIsWaitedOutAndAnEndlessOneFailsCleanly() throws IOException {
    AtomicInteger refusals = new AtomicInteger(99);
    List<Instant> times = new CopyOnWriteArrayList<>();
    fetch(
        ONE_WINDOW,
        serve(
            exchange -> {
              times.add(Instant.now());
              int left = refusals.getAndDecrement();
              exchange
                  .getResponseHeaders()
                  .add("Retry-After", left == 1 ? "1" : "Wed, 21 Oct 2015 07:28:00 GMT");
              answer(exchange, left > 0 ? 429 : 200, "[{'id':1}]");
            }),
        "timeout: 9s");
    txn("run").exits(1).says("answered 429");
    assertThat(times).hasSize(5);
    refusals.set(1);
    run().says("waiting 1s");
    assertThat(times.get(6)).isAfterOrEqualTo(times.get(5).plusSeconds(1));
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @ParameterizedTest
  @CsvSource({
    "short,broke its answer off",
    "silent,silent for longer",
    "gzip,cut short",
    "json,cut short"
  })
  void aBodyThatIsCutShortOrStopsCommitsNothing(String how, String message) throws IOException {
    fetch(
        ONE_WINDOW,
        serve(
            exchange -> {
              byte[] body =
                  how.equals("gzip")
                      ? Arrays.copyOf(gzip("{\"id\":1}\n"), 20)
                      : (how.equals("json") ? "[{\"id\":1}," : "{\"id\":1}\n").getBytes(UTF_8);
              exchange
                  .getResponseHeaders()
                  .add("Content-Encoding", how.equals("gzip") ? "gzip" : "identity");
              exchange.sendResponseHeaders(200, body.length + (how.startsWith("s") ? 9 : 0));
              exchange.getResponseBody().write(body);
              exchange.getResponseBody().flush();
              if (how.equals("short")) {
                throw new IOException("the server drops the connection");
              }
            }),
        "timeout: 1s");
    txn("run").exits(1).says(message, "tried 2 times");
    assertThat(idsIn("out")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 302})
  void credentialsStayWithTheirServer(int status) throws IOException {
    Map<String, String> seen = new ConcurrentHashMap<>();
    String other =
        serve(
            exchange -> {
              seen.put("other", exchange.getRequestHeaders().entrySet().toString());
              answer(exchange, 200, "[{'id':1}]");
            });
    String home =
        serve(
            exchange -> {
              seen.put("home", exchange.getRequestHeaders().entrySet().toString());
              exchange.getResponseHeaders().add("Location", other);
              exchange.getResponseHeaders().add("Link", "<" + other + ">; rel=next");
              answer(exchange, status, "[]");
            });
    fetch(
        ONE_WINDOW,
        home.replace("//", "//me:pw@") + "/?key=hunter2222",
        "next_page: link, headers: {X-Key: sesame-open}");
    run();
    assertThat(seen.get("home")).contains("sesame-open", "Basic bWU6cHc=");
    assertThat(seen.get("other")).doesNotContain("sesame", "Basic", "hunter");
    assertThat(inspect().toString()).doesNotContain("hunter", "me:pw");
  }

  @Test
  void aRefusalIsShownWithoutTheKeyThatItQuotes() throws IOException {
    fetch(
        ONE_WINDOW,
        serve(exchange -> answer(exchange, 401, "bad token sesame-open")),
        "headers: {Authorization: Bearer sesame-open}");
    assertThat(txn("run").exits(1).says("answered 401: bad token ***").err())
        .doesNotContain("trying again");
  }

  @Test
  void theProxyVariablesAreObeyed() throws IOException {
    String url = serve(exchange -> answer(exchange, 200, "[{'id':1}]"));
    environment.put(
        "http_proxy",
        serve(
                exchange ->
                    answer(
                        exchange,
                        exchange.getRequestHeaders().containsKey("Proxy-Authorization") ? 200 : 407,
                        "[{'id':2}]"))
            .replace("//", "//me:pw@"));
    fetch("{type: sequence, end: 9}", url, "timeout: 9s");
    for (String exempt :
        List.of("example.com", "example.com, 127.0.0.0/8", "127.0.0.1", "7.0.0.1")) {
      environment.put("NO_PROXY", exempt);
      txn("run", "--max-txns", "1").exits(0);
    }
    assertThat(idsIn("out")).containsExactly(2L, 1L, 1L, 2L);
  }

  @Test
  void checkFindsAWrongUrlOrHeader() throws IOException {
    String url = serve(Map.of());
    stopServers();
    for (Map.Entry<String, String> mistake :
        Map.of(
                url + "/?key=hunter2222",
                "cannot connect",
                url + "/{form}",
                "cannot have {form}",
                "http://{from}/",
                "not an http",
                "ftp://127.0.0.1",
                "not an http",
                url + "/{cursor}",
                "gives {from}")
            .entrySet()) {
      fetch(ONE_WINDOW, mistake.getKey(), "timeout: 9s");
      assertThat(txn("check").exits(2).says(mistake.getValue()).err()).doesNotContain("hunter");
    }
    fetch(ONE_WINDOW, url, "headers: {A: \"b\\nHost: c\"}, next_page: links");
    txn("check").exits(2).says("it takes link, {url");
    fetch(ONE_WINDOW, url, "headers: {A: \"b\\nHost: c\"}");
    txn("check").exits(2).says("the header \"A\" cannot be sent");
  }

  @Test
  void anOutputThatFailsAfterReceivingSeesTheSameKeyAgain() throws IOException {
    List<String> received = new CopyOnWriteArrayList<>();
    String url =
        serve(
            exchange -> {
              received.add(
                  exchange.getRequestHeaders().getFirst("Idempotency-Key")
                      + " "
                      + exchange.getRequestMethod()
                      + " "
                      + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
              if (received.size() == 1) {
                throw new IOException("the server drops the connection");
              }
              exchange.getResponseHeaders().add("Location", "/login");
              answer(exchange, List.of(0, 500, 302, 204, 204).get(received.size() - 1), "");
            });
    pipeline(IDS + "outputs: {hook: {type: http, url: '" + url + "/{txid}'}}\n");
    ids("in/a", 1);
    ids("in/b", 2);
    txn("run").exits(1).says("answered 302");
    run();
    assertThat(asked).containsExactly("/1", "/1", "/1", "/1", "/2");
    assertThat(received.subList(0, 4))
        .containsOnly(received.get(0))
        .first()
        .asString()
        .endsWith(" POST {\"id\":1}\n");
    assertThat(received.get(4)).doesNotStartWith(received.get(0).substring(0, 36));
  }

  @ParameterizedTest
  @CsvSource({
    "200,{'data': null},allow_missing",
    "202,'',not ready",
    "401,Basic Ym9iOmh1bnRlcjJodW50ZXIy,Basic ***"
  })
  void anAnswerThatIsNoResultCommitsNothing(int status, String body, String said)
      throws IOException {
    String url = serve(exchange -> answer(exchange, status, body));
    fetch(ONE_WINDOW, url.replace("//", "//bob:hunter2hunter2@"), "records: /data");
    txn("run").exits(1).says(said);
  }

  @Test
  void aNextPageThatIsNotFollowedAndWindowsThatLookAlikeAreNoticed() throws IOException {
    String url =
        serve(
                exchange -> {
                  exchange.getResponseHeaders().add("Link", "</?p=2>; rel=\"next\"");
                  answer(exchange, 200, "[{'id':1}]");
                })
            + "/?a={from}&b={to}";
    fetch(ONE_WINDOW, url, "time_format: '%Y'");
    txn("run").exits(1).says("are both 2026", "time_format");
    fetch(ONE_WINDOW, url.replace("&b={to}", ""), "time_format: '%Y'");
    txn("run").exits(1).says("are both 2026");
    fetch(ONE_WINDOW, url, "time_format: iso");
    run().says("names a next page");
  }

  /**
   * Refuses the first request with a status and headers, given as NAME=VALUE with spaces between.
   */
  private String refusingOnce(int status, String headers) throws IOException {
    return serve(
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          for (String header :
              headers.replace("SOON", "" + (Instant.now().getEpochSecond() + 1)).split(" ", -1)) {
            exchange.getResponseHeaders().add(header.split("=", 2)[0], header.split("=", 2)[1]);
          }
          answer(exchange, asked.size() == 1 ? status : 200, "[{'id':1}]");
        });
  }

  @ParameterizedTest
  @CsvSource({
    "403,x-ratelimit-remaining=0 x-ratelimit-reset=SOON",
    "403,x-ratelimit-remaining=7 retry-after=0",
    "429,x-ratelimit-remaining=0 x-ratelimit-reset=0"
  })
  void aRateLimitIsWaitedOut(int status, String headers) throws IOException {
    fetch(ONE_WINDOW, refusingOnce(status, headers), "timeout: 9s");
    run().says("answered " + status + "; waiting");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aRefusalWithRequestsLeftIsNoRateLimit() throws IOException {
    fetch(
        ONE_WINDOW,
        refusingOnce(403, "x-ratelimit-remaining=7 x-ratelimit-reset=SOON"),
        "timeout: 9s");
    txn("run").exits(1).says("check the credentials");
    assertThat(asked).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "timeout: 20s|coordinator: {type: sequence, end: 1}|emitter: {type: http, url: 'URL'}",
        "timeout: 20s|IDS|outputs: {hook: {type: http, url: 'URL'}}",
        "IDS|outputs: {hook: {type: http, url: 'URL', timeout: 20s}}"
      })
  void aWaitThatWouldPassTheTimeoutIsNotBegun(String yaml) throws IOException {
    pipeline(
        yaml.replace("|", "\n")
            .replace("IDS", IDS)
            .replace("URL", refusingOnce(429, "retry-after=21")));
    ids("in/a", 1);
    txn("run").exits(1).says("asks to wait another 21s", "raise", "\"timeout\"");
    assertThat(asked).hasSize(1);
    run();
  }

  private String servingIn(String declared, String real, String body) throws IOException {
    return serve(
        exchange -> {
          exchange.getResponseHeaders().add("Content-Type", "text/plain; Charset=" + declared);
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(body.getBytes(Charset.forName(real)));
          exchange.close();
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ISO-8859-1|ISO-8859-1|Ã©|records: /data",
        "\"windows-1252\"; x=y|windows-1252|€ é|format: csv",
        "shift_jis|Shift_JIS|表|records: /data",
        "utf-16le|UTF-16LE|é|records: /data",
        "ISO-8859-1|windows-1252|€ é|format: csv, encoding: windows-1252",
        "ISO-8859-1|UTF-8|é|records: /data, encoding: utf-8"
      })
  void aBodyIsDecodedInItsCharsetUnlessAnEncodingIsSet(
      String declared, String real, String text, String settings) throws IOException {
    String body = settings.contains("csv") ? "v\n" + text : "{\"data\":[{\"v\":\"" + text + "\"}]}";
    fetch(ONE_WINDOW, servingIn(declared, real, body), settings);
    run();
    assertThat(linesIn("out")).containsExactly("{\"v\":\"" + text + "\"}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"us-ascii", "klingon"})
  void aBodyThatIsNotInItsCharsetCommitsNothing(String declared) throws IOException {
    fetch(ONE_WINDOW, servingIn(declared, "UTF-8", "v\né"), "format: csv");
    txn("run").exits(1).says("the charset " + declared, "\"encoding\"");
    assertThat(idsIn("out")).isEmpty();
  }

  @Test
  void aSlowButSteadyBodyMayTakeLongerThanTheTimeout() throws IOException {
    fetch(
        ONE_WINDOW,
        serve(
            exchange -> {
              exchange.sendResponseHeaders(200, 0);
              for (int id = 0; id < 25; id++) {
                exchange.getResponseBody().write(("{\"id\":" + id + "}\n").getBytes(UTF_8));
                exchange.getResponseBody().flush();
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
              }
              exchange.close();
            }),
        "timeout: 2s");
    run();
    assertThat(idsIn("out")).hasSize(25);
  }

  @Test
  void aServerThatNeverBeginsItsAnswerTimesOut() throws IOException {
    fetch(ONE_WINDOW, serve(exchange -> {}), "timeout: 200ms");
    txn("run").exits(1).says("did not answer: it was silent for longer");
  }
}
