package dev.txn.cli.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpTest extends WithHttpServer {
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

  @ParameterizedTest
  @CsvSource({"header: true,id", "header: false,''", "'header: false, skip: 1',id"})
  void aPageOfCsvWithOneRecordIsNotEmpty(String settings, String header) throws IOException {
    String above = header.isEmpty() ? "" : header + "\n";
    fetch(
        ONE_WINDOW,
        serve(Map.of("p=1", above + "1\n2\n", "p=2", above + "3\n", "p=3", above)),
        "format: csv, columns: {id: bigint}, next_page: {page: p}, " + settings);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'has_more':true|/has_more",
        "'meta':{'total':25,'next_page':2}|/meta/next_page",
        "'@odata.nextLink':'/b'|/@odata.nextLink",
        "'paging':{'next':{'after':'x'}}|/paging/next/after",
        "'facets':{'has_more':false},'has_more':true|/has_more",
        "'next_cursor':'x','has_more':false|",
        "'next':null,'nextPageToken':'','links':{'next':{}},'others':[{'next':1}]|"
      })
  void aBodyThatSaysThatMorePagesFollowIsNoticed(String fields, String pointer) throws IOException {
    String url =
        serve(exchange -> answer(exchange, 200, "{'data':[{'id':1,'next':2}]," + fields + "}"))
            + "/?a={from}&b={to}";
    fetch(ONE_WINDOW, url, "records: /data, next_page: none");
    assertThat(txn("preview").exits(0).err()).doesNotContain("more pages");
    fetch(ONE_WINDOW, url, "records: /data");
    if (pointer == null) {
      assertThat(run().err()).doesNotContain("more pages");
    } else {
      run().says("says at " + pointer + " that more pages follow");
    }
  }

  @Test
  void aRewindBringsBackTheRowsThatSkipHasPassedOver() throws IOException {
    String url =
        serve(
            Map.of(
                "c=a", "{'data':[{'id':'x'}],'next':'b'}",
                "c=b", "{'data':[],'next':'b'}"));
    String settings = "records: /data, next_cursor: /next, columns: {id: %s}";
    fetch("{type: cursor, initial: a}", url + "/?c={cursor}", settings.formatted("int"));
    txn("run").exits(1);
    txn("skip", "--txid", "1").exits(2).says("no attempt at it has succeeded", "--max-rejects");
    txn("skip", "--txid", "1", "--cursor", "b", "--yes").exits(0);
    txn("replay", "--txid", "1", "--accept-changed").exits(3).says("txn rewind --to 0");
    fetch("{type: cursor, initial: a}", url + "/?c={cursor}", settings.formatted("text"));
    txn("rewind", "--to", "0", "--yes").exits(0);
    run();
    assertThat(linesIn("out")).containsExactly("{\"id\":\"x\"}");
  }
}
