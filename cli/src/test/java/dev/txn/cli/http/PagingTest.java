package dev.txn.cli.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.http.Call.Answer;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Request bodies, offsets, flags, and answers that only look like results. */
class PagingTest extends WithHttpServer {
  private static final String BY_OFFSET = "next_page: {offset: offset, limit: limit, size: 10}";

  private final List<Long> live = Collections.synchronizedList(new ArrayList<>(upTo(35)));

  private static List<Long> upTo(long end) {
    return LongStream.range(0, end).boxed().toList();
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("paging.seeds", 12));
  }

  private String slice(Call call, long cap) {
    return Call.ids(
        List.copyOf(live).stream()
            .skip(call.number("offset", 0))
            .limit(Math.min(cap, call.number("limit", 0)))
            .mapToLong(id -> id));
  }

  private void mirror(String url, String settings) throws IOException {
    pipeline(
        "retry: {attempts: 9, backoff: 1ms}\n"
            + "coordinator: {type: cursor}\n"
            + "emitter: {type: http, complete: true, url: '"
            + url
            + "', "
            + settings
            + "}\noutputs: {t: {type: state, key: id}}\n");
  }

  private List<Long> mirrored() {
    return query("select id from t order by id").stream().map(Long::valueOf).toList();
  }

  @Test
  void aShortPageIsNotTheLastAndAnIgnoredOffsetIsAnError() throws IOException {
    fetch(ONE_WINDOW, serveApi(call -> Answer.ok(Call.ids(LongStream.range(0, 10)))), BY_OFFSET);
    txn("run").exits(1).says("form a loop", "may not know \"offset\"", "next_page: none");
    assertThat(asked).hasSize(2);
    fetch(
        ONE_WINDOW,
        serveApi(call -> Answer.ok(Call.ids(LongStream.range(0, 10)))),
        "next_page: {offset: o, overlap: true}");
    txn("run").exits(1).says("form a loop");

    asked.clear();
    fetch(ONE_WINDOW, serveApi(call -> Answer.ok(slice(call, 7))), BY_OFFSET);
    run();
    assertThat(idsIn("out")).isEqualTo(live);
    assertThat(asked).hasSize(6).startsWith("/?limit=10&offset=0", "/?limit=10&offset=7");
  }

  @Test
  void aCompleteListDeletesWhatIsGoneAndIsNoTransactionIfItIsUnchanged() throws IOException {
    mirror(serveApi(call -> Answer.ok(slice(call, 99))), BY_OFFSET + ", batch_pages: 2");
    run().says("1 transaction committed");
    run().says("nothing new");
    live.removeIf(id -> id % 2 == 0);
    run();
    assertThat(mirrored()).isEqualTo(live);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noLiveRecordIsSkippedWhileOthersComeAndGo(int seed) throws IOException {
    Random random = new Random(seed);
    AtomicInteger changes = new AtomicInteger(4);
    mirror(
        serveApi(
            call -> {
              if (call.number("offset", 0) > 0 && changes.getAndDecrement() > 0) {
                int place = random.nextInt((int) call.number("offset", 0) + 1);
                if (random.nextInt(3) > 0) {
                  live.remove(place);
                } else {
                  live.add(place, 100L + changes.get());
                }
              }
              return Answer.ok(slice(call, List.of(99, 6, 4 + random.nextInt(7)).get(seed % 3)));
            }),
        BY_OFFSET);
    run();
    assertThat(changes.get()).isNegative();
    assertThat(mirrored()).containsAll(live.stream().filter(id -> id < 100).toList());
    assertThat(ofTransactions("records")).containsExactly("" + mirrored().size());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 8, 9})
  void aRecordThatMovesToTheEndHidesNoOther(int moved) throws IOException {
    live.removeIf(id -> id > 13);
    mirror(
        serveApi(
            call -> {
              if (asked.size() == 2) {
                live.add(live.remove(moved));
              }
              return Answer.ok(slice(call, 99));
            }),
        BY_OFFSET);
    run();
    assertThat(mirrored()).isEqualTo(upTo(14));
  }

  @ParameterizedTest
  @CsvSource({"next,nxt", "next_id,cursor", "position,positon"})
  void aMisspeltPointerToTheNextPageIsNoticed(String field, String typed) throws IOException {
    fetch(
        ONE_WINDOW,
        serveApi(call -> Answer.ok("{'data': [{'id':1}], '" + field + "': 7}")),
        "records: /data, next_page: {token: /" + typed + ", param: p}");
    run().says("nothing at /" + typed, "Did you mean /" + field + "?");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{token: /nxt, param: p}", "{url: /paging/following}", "null"})
  void aCompleteListDoesNotEndAtAPageThatNamesANextOne(String paging) throws IOException {
    fetch(
        ONE_WINDOW,
        serveApi(
                call -> {
                  call.setHeader("Link", paging.equals("null") ? "<?p=2>; rel=next" : "");
                  return Answer.ok("{'data': [{'id':1}], 'next': 'a'}");
                })
            + "/?to={to}",
        "records: /data, complete: true" + (paging.equals("null") ? "" : ", next_page: " + paging));
    txn("run").exits(1).says("next page");
    assertThat(filesIn("out")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anyTextMayBeTheTokenThatThePointerMisses(boolean isComplete) throws IOException {
    fetch(
        ONE_WINDOW,
        serveApi(call -> Answer.ok("{'data': [{'id':1}], 'meta': {'bookmark': 'a'}}"))
            + "/?to={to}",
        "records: /data, next_page: {token: /next, param: p}, complete: " + isComplete);
    txn("run").exits(isComplete ? 1 : 0).says("may be named at /meta/bookmark", "optional: true");
  }

  @ParameterizedTest
  @CsvSource({"'last_page'': 1',false", "'next_pag'': null',false", "'next_sync'': 5',true"})
  void aCompleteListMayHaveOnePage(String field, boolean isOptional) throws IOException {
    fetch(
        ONE_WINDOW,
        serveApi(call -> Answer.ok("{'data': [{'id':1}], '" + field + "}")) + "/?to={to}",
        "records: /data, complete: true, next_page: {token: /next_page, param: p"
            + (isOptional ? ", optional: true}" : "}"));
    run();
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void theCursorOfTheNextRunIsNotTakenForAToken() throws IOException {
    String page = "{'data': [%s], 'nextSyncToken': 'b'}";
    fetch(
        "{type: cursor, initial: a}",
        serveApi(call -> Answer.ok(page.formatted(asked.size() == 1 ? "{'id':1}" : "")))
            + "/?s={cursor}",
        "records: /data, next_cursor: /nextSyncToken, next_page: {token: /nextPage, param: p}");
    assertThat(run().err()).doesNotContain("nothing at");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void pagesOfOneRecordStillReachTheEnd() throws IOException {
    mirror(serveApi(call -> Answer.ok(slice(call, 1))), BY_OFFSET);
    run();
    assertThat(mirrored()).isEqualTo(live);
  }

  @Test
  void aBodyKeepsItsTypesAndPlaceholdersFillOnlyValues() throws IOException {
    List<String> bodies = new ArrayList<>();
    environment.put("NOTE", "a \"quoted\" \\ word");
    String url =
        serveApi(
            call -> {
              bodies.add(
                  call.exchange().getRequestMethod()
                      + " "
                      + call.header("Content-Type")
                      + " "
                      + call.body());
              return Answer.ok(
                  Call.ids(LongStream.of(1, 2).skip(call.json().at("/page/start").asLong())));
            });
    fetch(
        "{type: sequence, start: 5, end: 6}",
        url,
        "body: {a: [1.10, '2', true, null, 010, 9007199254740993], from: '{from}', to: '{to:text}',"
            + " q: 'x {from} { y }', n: '${NOTE}'}, next_page: {in: body, offset: page.start,"
            + " limit: /page/size, size: 50}");
    run();
    String start =
        "POST application/json"
            + " {\"a\":[1.10,\"2\",true,null,\"010\",9007199254740993],\"from\":5,\"to\":\"6\",\"q\":\"x"
            + " 5 { y }\",\"n\":\"a \\\"quoted\\\" \\\\ word\",\"page\":{\"size\":50,\"start\":";
    assertThat(bodies).containsExactly(start + "0}}", start + "2}}");
  }

  @Test
  void aCursorInTheBodyStaysAValue() throws IOException {
    String odd = "a\"}, \"admin\": {to} $1 \\";
    List<JsonNode> cursors = new ArrayList<>();
    String url =
        serveApi(
            call -> {
              cursors.add(call.json().path("after"));
              return Answer.ok(
                  "{'data': "
                      + Call.ids(LongStream.of(1).skip(cursors.size() - 1))
                      + ", 'next': "
                      + Json.text(odd)
                      + "}");
            });
    fetch(
        "{type: cursor}",
        url,
        "body: '{\"after\": \"{cursor}\"}', records: /data, next_cursor: /next");
    run();
    assertThat(cursors).map(JsonNode::toString).containsExactly("null", Json.text(odd));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{'data': [{'id':1}], 'oops': [{'message': 'shard 3 is down'}]}|records: /data, errors:"
            + " /oops|with errors: [{\"message\": \"shard 3 is down\"}]",
        "{'data': [{'id':1}], 'errors': [{'message': 'timeout'}]}|records: /data, body: {query: '{"
            + " id }'}|with errors: [{\"message\": \"timeout\"}]",
        "<!DOCTYPE html><title>Sign in</title>|records: /data|with a web page: <!DOCTYPE"
            + " html><title>Sign in",
        "{'data': [{'id':1}], 'errors': ['half']}|records: /data, complete: true|with errors:"
            + " [\"half\"]",
        "``|complete: true|with no body",
        "``|format: xlsx|with no body",
        "``|format: parquet, complete: true|with no body",
        "<div>Sign in</div>|timeout: 9s|with a web page: <div>Sign in",
        "<html>Sign in</html>|format: csv|with a web page",
        "Service paused|records: /data|): Service paused",
        "{'meta': {'tags': []}, 'result': {'a/b': [[1]]}}|records: /data|It has arrays at"
            + " \"/meta/tags\", \"/result/a~1b\"",
        "{'message': 'no plan'}|records: /data|no array at all: {\"message\": \"no plan\"}",
        "{'data': [{'id':1}], 'more': true}|records: /data, next_page: {token: /n, param: p, more:"
            + " /more}|names no next page",
        "{'data': [{'id':1}]}|records: /data, next_page: {page: p, more: /more}|neither true nor"
            + " false at /more",
        "{'data': [], 'more': true}|records: /data, next_page: {offset: o, more: /more}|is empty,"
            + " but says that more follow"
      })
  void anAnswerThatIsNoResultIsShownAndCommitsNothing(String body, String settings, String message)
      throws IOException {
    fetch(ONE_WINDOW, serveApi(call -> Answer.ok(body)), settings);
    txn("run", "--max-rejects", "9").exits(1).says(message);
    assertThat(ofTransactions("status")).doesNotContain("committed");
  }

  @ParameterizedTest
  @CsvSource({"format: xlsx", "'format: parquet, complete: true'"})
  void aBlankAnswerIsNoFile(String settings) throws IOException {
    fetch(ONE_WINDOW, serveApi(call -> Answer.ok("\n")), settings);
    txn("run").exits(1);
    assertThat(ofTransactions("status")).doesNotContain("committed");
  }

  @Test
  void emptyErrorsAreNoneAndThoseThatNobodyReadsAreNoticed() throws IOException {
    String url =
        serveApi(
                call ->
                    Answer.ok(
                        "{'data': [{'id':1}], 'errors': "
                            + (call.number("n", 0) == 0 ? "[]" : "['half']")
                            + "}"))
            + "/?n={from}";
    fetch("{type: sequence, end: 1}", url, "records: /data, errors: /errors");
    assertThat(run().remarks()).doesNotContain("errors");
    fetch("{type: sequence, end: 2}", url, "records: /data");
    run().says("has errors beside its records");
  }

  @Test
  void aDroppedConnectionRepeatsOnlyItsOwnPage() throws IOException {
    Set<String> dropped = new HashSet<>();
    fetch(
        ONE_WINDOW,
        serveApi(
            call -> {
              if (dropped.add(call.query().get("offset"))) {
                throw new IOException("the server drops the connection");
              }
              return Answer.ok(slice(call, 99));
            }),
        "method: POST, " + BY_OFFSET);
    run();
    assertThat(idsIn("out")).isEqualTo(live);
    assertThat(asked).hasSize(10);
  }

  @Test
  void previewShowsItsRequestsWithoutKeysAndABadRecordGetsNoHintAboutFiles() throws IOException {
    fetch(
        ONE_WINDOW,
        serveApi(call -> Answer.ok(slice(call, 99)))
            + "/t?api_key=hunter2&k=0123456789abcdef&since={from}",
        "body: {q: open, password: hunter3}, " + BY_OFFSET);
    assertThat(txn("preview").exits(0).out())
        .containsPattern(
            "200 in \\d+ ms: POST"
                + " http://127.0.0.1:\\d+/t\\?api_key=\\*\\*\\*&k=\\*\\*\\*&since=2025-12-31T15%3A00%3A00Z&limit=10&offset=30"
                + " \\{\"q\":\"open\",\"password\":\"\\*\\*\\*\"}");
    JsonNode report = txn("preview", "--json").exits(0).json();
    assertThat(report.path("request_count").asInt()).isEqualTo(5);
    assertThat(report.at("/requests/4/status").asInt()).isEqualTo(200);

    fetch(ONE_WINDOW, serveApi(call -> Answer.ok("[{'id':'x'}]")), "columns: {id: bigint}");
    assertThat(txn("run").exits(1).says("Or correct the columns, and run again").err())
        .doesNotContain("tail");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "body: {since: {from}}|quote a value that starts with {",
        "body: {since: '{form}'}|cannot have {form}",
        "body: {q: 'since {form}'}|cannot have {form}",
        "body: {a: '{from}', b: '{to}'}, complete: true|is not a complete list",
        "body: since=1|is not a JSON object",
        "body: {a: 1}, method: get|a GET has no body",
        "method: DELETE|it takes GET or POST",
        "format: lines, skip: 1|has no setting \"skip\"",
        "next_page: {in: body, page: p}|a GET has none",
        "next_page: {offset: o, size: 5}|go together",
        "format: csv, next_page: {offset: o}|needs a body in JSON"
      })
  void aWrongSettingIsNamed(String settings, String message) throws IOException {
    fetch(ONE_WINDOW, serve(Map.of()), settings);
    txn("check").exits(2).says(message);
  }
}
