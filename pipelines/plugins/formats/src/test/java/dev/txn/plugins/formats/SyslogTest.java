package dev.txn.plugins.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.plugins.formats.lines.LinesFormat;
import dev.txn.plugins.formats.lines.Regex;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SyslogTest {
  private static final List<Column> COLUMNS =
      RecordedRows.varchars(
          "ts",
          "host",
          "program",
          "pid",
          "message",
          "priority",
          "facility",
          "severity",
          "msgid",
          "structured_data");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          Dec 31 23:59:00 web sshd[12]: a: b[3]: c        | --12-31T23:59:00;web;sshd;12;a: b[3]: c
          <34>Oct  1 22:14:15 ::1 su: é                   | --10-01T22:14:15;::1;su;null;é;34;4;2
          Jan 01 00:00:00.5 fe80:: a:b[x.1]:c             | --01-01T00:00:00.5;fe80::;a:b;x.1;c
          <0>Feb 5 17:32:18 cron[1]: no host              | --02-05T17:32:18;null;cron;1;no host;0;0;0
          Feb  5 17:32:18 kernel: [ 0.1] no host          | --02-05T17:32:18;null;kernel;null;[ 0.1] no host
          Feb  5 17:32:18 web see http://h/ or: not       | --02-05T17:32:18;web;null;null;see http://h/ or: not
          2026-01-31T08:00:00.123456+01:00 web (sd-pam):  | 2026-01-31T08:00:00.123456+01:00;web;(sd-pam);null;
          <13>1 - - - - - -                               | null;null;null;null;null;13;1;5
          <165>1 2026-01-31T08:00:00Z h -p 8 ID47 - \uFEFF[m] | 2026-01-31T08:00:00Z;h;-p;8;[m];165;20;5;ID47
          <1>1 - h p - - [a x="\\"] \\\\"][b] [c]         | null;h;p;null;[c];1;0;1;null;[a x="\\"] \\\\"][b]
          """)
  void eachFormGivesItsFields(String line, String fields) throws IOException {
    assertThat(String.join(";", read(line).rows.get(0)).replaceFirst("(;null){1,5}$", ""))
        .isEqualTo(fields);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "words",
        "Dec 31 23:59:00",
        "Dec 31 23:59:00 2025 web a: b",
        "2026-01-31T08:00:00Z INFO main: up",
        "<192>1 - - - - - -",
        "<1>1 - h p - - [a x=\"]",
        "<1>1 - h p - - [a]b",
        "<1>1 - h p"
      })
  void anotherLineIsBad(String line) throws IOException {
    assertThat(read(line).rejects)
        .singleElement()
        .asString()
        .startsWith("1: not a line of syslog: ");
  }

  @Test
  void generatedLinesGiveBackWhatWasWritten() throws IOException {
    Random random = new Random(16);
    for (int i = 0; i < 3000; i++) {
      String program = "p" + text(random, "a/.-():é") + "p";
      String message = text(random, "a []:\"\\-<>é");
      String data = "[id k=\"" + text(random, "a []\"\\").replaceAll("[]\"\\\\]", "\\\\$0") + "\"]";
      RecordedRows read =
          read(
              "Mar  3 01:02:03 h %1$s[%2$d]: %3$s\nMar  3 01:02:03 h %1$s: %3$s\n<1>1 - h %1$s %2$d - %4$s %3$s"
                  .formatted(program, i, message, data));
      assertThat(read.rows)
          .map(row -> row.subList(1, 5))
          .containsExactly(
              List.of("h", program, "" + i, message),
              Arrays.asList("h", program, null, message),
              List.of("h", program, "" + i, message));
      assertThat(read.rows.get(2)).endsWith(data);
    }
  }

  @Test
  void veryLongFieldsNeedNoDeepStack() throws IOException {
    String data = "[a b=\"" + "\\]x".repeat(50_000) + "\"]" + "[c]".repeat(50_000);
    String word = "a:".repeat(100_000) + "a";
    RecordedRows read = read("<1>1 - h p - - " + data + "\nMar  3 01:02:03 h " + word);
    assertThat(read.rows.get(0)).endsWith(data);
    assertThat(read.rows.get(1).get(4)).isEqualTo(word);
  }

  private static String text(Random random, String letters) {
    return random
        .ints(random.nextInt(8), 0, letters.length())
        .mapToObj(at -> letters.substring(at, at + 1))
        .collect(joining());
  }

  private static RecordedRows read(String input) throws IOException {
    return RecordedRows.of(
        new LinesFormat()
            .create(
                new LinesFormat.Settings(Regex.parse("syslog"), null, null, TextEncoding.DEFAULT)),
        COLUMNS,
        1 << 20,
        input);
  }
}
