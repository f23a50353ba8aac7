package dev.txn.plugins.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.plugins.formats.lines.CombinedLogParser;
import dev.txn.plugins.formats.lines.LinesFormat;
import dev.txn.plugins.formats.lines.Regex;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CombinedLogTest {
  private static final String LINE =
      "192.0.2.1 - a [b] c [05/Dec/2026:10:05:03 -0130] \"GET /a b?q=\\\"x HTTP/1.1\" 304 - \"-\""
          + " \"curl \\\"8\\\"\"";

  @Test
  void fieldsAreFoundDespiteSpacesAndEscapes() throws IOException {
    assertThat(read(LINE + " 0.003 \"more\"").rows)
        .containsExactly(
            Arrays.asList(
                "192.0.2.1",
                "2026-12-05T10:05:03 -0130",
                "GET",
                "/a b?q=\\\"x",
                "304",
                null,
                null,
                "curl \\\"8\\\""));
  }

  @Test
  void aRequestThatIsNotHttpIsKeptAsThePath() throws IOException {
    assertThat(
            read("::1 - - [05/Jan/2026:10:05:03 +0000] \"\\x16\\x03\" 400 0 \"\" \"-\"")
                .rows
                .get(0)
                .subList(2, 4))
        .containsExactly(null, "\\x16\\x03");
  }

  @Test
  void aLineCutAnywhereIsRejected() throws IOException {
    RecordedRows read =
        read(
            IntStream.range(1, LINE.length())
                .mapToObj(end -> LINE.substring(0, end))
                .collect(joining("\n")));

    assertThat(read.rows).isEmpty();
    assertThat(read.rejects).hasSize(LINE.length() - 1);
  }

  private static RecordedRows read(String input) throws IOException {
    return RecordedRows.of(
        new LinesFormat()
            .create(new LinesFormat.Settings(Regex.parse("combined"), null, TextEncoding.DEFAULT)),
        CombinedLogParser.COLUMNS,
        1000,
        input);
  }
}
