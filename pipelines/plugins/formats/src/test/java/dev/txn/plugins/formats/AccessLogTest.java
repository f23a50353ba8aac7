package dev.txn.plugins.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.plugins.formats.lines.LinesFormat;
import dev.txn.plugins.formats.lines.Regex;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessLogTest {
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          combined       | crawl.example.com - -                      | crawl.example.com
          combined       | crawl.example.com - Mary Ann Lee           | crawl.example.com
          combined       | 203.0.113.9 ident Mary Ann                 | 203.0.113.9
          combined       | 203.0.113.9 - a,b 198.51.100.1             | 203.0.113.9
          combined       | 203.0.113.9 shop.example - -               | 203.0.113.9
          combined       | 203.0.113.9:5123 - bob                     | 203.0.113.9:5123
          combined       | shop.example:443 203.0.113.9 - -           | pattern: vhost_combined
          combined       | shop.example 2001:db8::1 - Mary Ann        | pattern: vhost_combined
          combined       | shop.example crawl.example.com - -         | pattern: vhost_combined
          combined       | 192.0.2.1:80 203.0.113.9 - -               | pattern: vhost_combined
          combined       | shop.example:443 - - -                     | pattern: vhost_combined
          combined       | Dec 31 23:59:00 web nginx: 203.0.113.9 - - | another field before the client
          combined       | 198.51.100.1, 203.0.113.9 - -              | a list of addresses
          combined       | 198.51.100.1,203.0.113.9 - -               | a list of addresses
          common         | shop.example:443 203.0.113.9 - -           | another field before the client
          vhost_combined | shop.example:443 203.0.113.9 - Mary Ann    | 203.0.113.9
          vhost_combined | shop.example crawl.example.com - -         | crawl.example.com
          vhost_combined | 198.51.100.1, 203.0.113.9 - -              | a list of addresses
          vhost_combined | shop:80 198.51.100.1, 203.0.113.9 - -      | a list of addresses
          vhost_combined | shop:80 198.51.100.1 203.0.113.9 - -       | another field before the client
          vhost_combined | 203.0.113.9 - Mary Ann                     | pattern: combined
          vhost_combined | 203.0.113.9:5123 - -                       | pattern: combined
          """)
  void theClientIsRightOrTheLineIsBad(String pattern, String start, String clientOrReason)
      throws IOException {
    RecordedRows read = read(pattern, null, start + LINE.substring(LINE.indexOf(" [05")));
    if (clientOrReason.contains(" ")) {
      assertThat(read.rejects).singleElement().asString().contains(clientOrReason);
    } else {
      assertThat(read.rows.get(0).get(pattern.startsWith("vhost") ? 2 : 0))
          .isEqualTo(clientOrReason);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "shop.example:443,shop.example,443",
    "shop.example,shop.example,",
    "[::1]:80,[::1],80",
    "::1,::1,"
  })
  void aVirtualHostMayHaveAPort(String written, String host, String port) throws IOException {
    assertThat(read("vhost_combined", null, written + " " + LINE).rows.get(0))
        .startsWith(host, port, "192.0.2.1");
  }

  @Test
  void trailingFieldsMayBeQuotedBareOrAbsent() throws IOException {
    RecordedRows read =
        read(
            "combined",
            List.of("a", "b"),
            String.join("\n", LINE + " \"x, y\" 0.1, 0.2 more", LINE + " \"-\"", LINE + " \"cut"));
    assertThat(read.rows)
        .map(row -> row.subList(8, 10))
        .containsExactly(List.of("x, y", "0.1, 0.2"), Arrays.asList(null, null));
    assertThat(read.rejects).singleElement().asString().contains("trailing_fields");
  }

  static RecordedRows read(String input) throws IOException {
    return read("combined", null, input);
  }

  private static RecordedRows read(String pattern, List<String> trailing, String input)
      throws IOException {
    LinesFormat.Settings settings =
        new LinesFormat.Settings(Regex.parse(pattern), trailing, null, TextEncoding.DEFAULT);
    return RecordedRows.of(
        new LinesFormat().create(settings), new LinesFormat().columns(settings), 1000, input);
  }
}
