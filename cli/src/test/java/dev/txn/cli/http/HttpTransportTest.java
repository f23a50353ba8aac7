package dev.txn.cli.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rate limits, charsets, and answers that are slow or cut short. */
class HttpTransportTest extends WithHttpServer {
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
