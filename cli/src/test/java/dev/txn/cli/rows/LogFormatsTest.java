package dev.txn.cli.rows;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Logs in logfmt, and in the named patterns of the format lines. */
class LogFormatsTest extends InFolder {
  private static final String REQUEST = "[31/Jan/2026:08:00:00 +0100] \"GET /a HTTP/1.1\" 200 5";
  private static final String FIELDS =
      "\"ts\":\"2026-01-31T07:00:00Z\",\"method\":\"GET\",\"path\":\"/a\",\"status\":200,\"bytes\":5";

  @Test
  void logfmtIsFollowedWithGuessedColumns() throws IOException {
    follows("type: logfmt");
    write("in/a", "ts=2026-01-31T08:00:00Z n=1 msg=\"a \\\"b\\\"\" slow\nn= msg=\"cu");
    run();
    append("in/a", "t\" msg=again\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"ts\":\"2026-01-31T08:00:00Z\",\"n\":1,\"msg\":\"a \\\"b\\\"\",\"slow\":true}",
            "{\"ts\":null,\"n\":null,\"msg\":\"cut\",\"slow\":null,\"msg_2\":\"again\"}");
    txn("verify").exits(0);
  }

  @Test
  void declaredLogfmtColumnsAreWarnedOfWhatTheyMiss() throws IOException {
    follows("type: logfmt, columns: {level: text, tag: text}");
    write("in/a", "levl=info tag=a tag=b\n");
    run().says("did you mean from: \"levl\"", "declare the column \"tag_2\"");
    assertThat(linesIn("out")).containsExactly("{\"level\":null,\"tag\":\"a\"}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2026-01-31T08:00:00.5+01:00 web sshd[12]: hi      |                      | 2026-01-31T07:00:00.5Z | 12
          2026-01-31T08:00:00 web sshd[12]: hi              |                      | 2026-01-31T08:00:00    | 12
          2026-01-31T08:00:00 web sshd[12]: hi              | zone: Asia/Tokyo     | 2026-01-30T23:00:00Z   | 12
          <34>1 2026-01-31T08:00:00Z web sshd web.1 - - hi  |                      | 2026-01-31T08:00:00Z   | "web.1"
          """)
  void syslogNeedsNoOtherSetting(String line, String zone, String time, String pid)
      throws IOException {
    follows("type: lines, pattern: syslog, " + requireNonNullElse(zone, ""));
    write("in/a", line + "\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"ts\":\"%s\",\"host\":\"web\",\"program\":\"sshd\",\"pid\":%s,\"message\":\"hi\"}"
                .formatted(time, pid));
  }

  @Test
  void extraColumnsAppliesToTheFieldsOfAPattern() throws IOException {
    String emitter =
        "type: lines, pattern: common, trailing_fields: [secs], columns: {secs: double, ip: {type:"
            + " text, from: client}}, extra_columns: ";
    write("in/a", "10.0.0.1 - - " + REQUEST + " 0.5\n");
    follows(emitter + "fail");
    txn("run").exits(2).says("no column takes the field \"ts\", and extra_columns is fail");
    follows(emitter + "add");
    run();
    assertThat(linesIn("out")).containsExactly("{\"secs\":0.5,\"ip\":\"10.0.0.1\"," + FIELDS + "}");
  }

  @Test
  void decemberStaysInTheOldYear() throws IOException {
    follows("type: lines, pattern: syslog");
    write("in/a", "Dec 31 23:59:59.999999 web a: old\nJan  1 00:00:00 web a: new\n");
    run();
    List<LocalDateTime> times =
        linesIn("out").stream()
            .map(line -> LocalDateTime.parse(parse(line).get("ts").asString()))
            .toList();
    assertThat(times.get(1))
        .isEqualTo(times.get(0).plusNanos(1000))
        .isBefore(LocalDateTime.now(ZoneOffset.UTC).plusDays(1));
  }

  /**
   * The year turns a day after the clock. These lines lie densely around that time, so a later
   * clock would move some to another year.
   */
  @Test
  void aReplayTakesTheYearFromItsTransactionsClock() throws IOException {
    follows("type: lines, pattern: syslog");
    LocalDateTime turn = LocalDateTime.now(ZoneOffset.UTC).plusDays(1);
    DateTimeFormatter form =
        DateTimeFormatter.ofPattern("MMM ppd HH:mm:ss.SSS 'web a: b\n'", Locale.ENGLISH);
    write(
        "in/a",
        LongStream.range(0, 3000)
            .mapToObj(step -> form.format(turn.plusNanos(step * 10_000_000)))
            .collect(joining()));
    run();
    List<String> first = linesIn("out");
    txn("replay", "--txid", "1", "--yes").exits(0);
    assertThat(linesIn("out")).hasSize(3000).isEqualTo(first);
  }

  @Test
  void structuredDataIsKeptOrWarnedOf() throws IOException {
    write("in/a", "<34>1 - web app - ID47 [a b=\"c\"] hi\n");
    follows("type: lines, pattern: syslog");
    txn("preview").exits(0).says("has structured data, which no column takes");
    follows("type: lines, pattern: syslog, columns: {structured: text}");
    txn("preview").exits(2).says("gives no field \"structured\"", "structured_data");
    follows(
        "type: lines, pattern: syslog, extra_columns: add, columns: {structured_data: text,"
            + " severity: int}");
    assertThat(run().err()).doesNotContain("no column takes");
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"structured_data\":\"[a"
                + " b=\\\"c\\\"]\",\"severity\":2,\"ts\":null,\"host\":\"web\",\"program\":\"app\",\"pid\":null,\"message\":\"hi\"}");
  }

  @Test
  void anAccessLogWithAVirtualHostNamesItsPattern() throws IOException {
    write(
        "in/a",
        "shop.example:443 203.0.113.9 - - " + REQUEST + " \"-\" \"curl\" \"198.51.100.1\"\n");
    follows("type: lines, pattern: combined");
    txn("run").exits(1).says("in/a:1", "pattern: vhost_combined");
    follows("type: lines, pattern: vhost_combined, trailing_fields: [forwarded_for]");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"vhost\":\"shop.example\",\"port\":443,\"client\":\"203.0.113.9\","
                + FIELDS
                + ",\"referrer\":null,\"agent\":\"curl\",\"forwarded_for\":\"198.51.100.1\"}");
  }

  @Test
  void aListOfAddressesIsNotTakenForAClient() throws IOException {
    write("in/a", "198.51.100.1, 203.0.113.9 - - " + REQUEST + " \"-\" \"curl\"\n");
    follows("type: lines, pattern: combined");
    txn("run").exits(1).says("in/a:1", "a list of addresses");
  }

  @Test
  void aCommonLogNamesItsPattern() throws IOException {
    write("in/a", "203.0.113.9 - - " + REQUEST + "\n");
    follows("type: lines, pattern: combined");
    txn("run").exits(1).says("pattern: common");
    follows("type: lines, pattern: common");
    run();
    assertThat(linesIn("out")).containsExactly("{\"client\":\"203.0.113.9\"," + FIELDS + "}");
  }

  @ParameterizedTest
  @CsvSource({"syslog,a,only for access logs", "combined,Agent,a name of its own"})
  void trailingFieldsNeedAnAccessLogAndNewNames(String pattern, String name, String message)
      throws IOException {
    follows("type: lines, pattern: %s, trailing_fields: %s".formatted(pattern, name));
    txn("run").exits(2).says(message);
  }

  private void follows(String emitter) throws IOException {
    pipeline(
        "coordinator: {type: tail, path: 'in/*', settle: 0s}\nemitter: {%s}\n".formatted(emitter)
            + TO_OUT);
  }
}
