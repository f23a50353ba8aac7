package dev.txn.plugins.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.plugins.formats.logfmt.LogfmtFormat;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

class LogfmtFormatTest {
  @Test
  void valuesThatJacksonHasQuotedComeBackUnchanged() throws IOException {
    Random random = new Random(16);
    List<JsonMapper> writers =
        List.of(
            new JsonMapper(),
            JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build());
    int[] characters = "ab= \t\n\r\0\b\"\\/'é😀".codePoints().toArray();
    List<List<String>> expected = new ArrayList<>();
    StringBuilder input = new StringBuilder();
    for (int i = 0; i < 5000; i++) {
      List<String> row = new ArrayList<>();
      for (String key : List.of("a", "b")) {
        int[] chosen =
            random
                .ints(random.nextInt(6), 0, characters.length)
                .map(at -> characters[at])
                .toArray();
        String value = new String(chosen, 0, chosen.length);
        row.add(value);
        input
            .append(key)
            .append('=')
            .append(
                value.matches("[ab=/\\\\'é]+")
                    ? value
                    : writers.get(i % 2).writeValueAsString(value))
            .append(" ".repeat(1 + random.nextInt(2)));
      }
      expected.add(row);
      input.append('\n');
    }
    assertThat(read(input.toString(), "a", "b").rows).isEqualTo(expected);
  }

  @Test
  void bareEmptyAndRepeatedKeysHaveTheirOwnValues() throws IOException {
    assertThat(
            read(
                    "bare a= b=\"\" t=1 t=\"\\x41\\U0001F600\\a\" t_2=3 t=4",
                    "bare",
                    "a",
                    "b",
                    "t",
                    "t_2",
                    "t_3",
                    "t_4")
                .rows)
        .containsExactly(Arrays.asList("true", null, "", "1", "3", "A😀\007", "4"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "word",
        "Starting server port=80",
        "2026-01-31T08:00:00Z a=1",
        "Dec 31 23:59:00 host sshd[1]: user=bob",
        "{\"a\":\"b=c\"}",
        "1,http://h/?a=b",
        "=1",
        "a=\"cut",
        "a=\"cut\\",
        "a=\"x\"y",
        "a=x\"y",
        "a=\"\\q\"",
        "a=\"\\u12\"",
        "a=\"\\ud800\"",
        "a=\"\\UFFFFFFFF\"",
        "a=took 5 seconds"
      })
  void aLineThatIsNotLogfmtIsOneBadRecord(String bad) throws IOException {
    RecordedRows read = read("a=1\n" + bad + "\n \na=3\n", "a");
    assertThat(read.lines).containsExactly(1L, 4L);
    assertThat(read.rejects).singleElement().asString().startsWith("2: not a line of logfmt: ");
  }

  @Test
  void aLineHasAtMostTenThousandKeys() throws IOException {
    RecordedRows read = read("a=1 ".repeat(10_000) + "\n" + "a=1 ".repeat(10_001), "a_10000");
    assertThat(read.rows).containsExactly(List.of("1"));
    assertThat(read.rejects)
        .containsExactly("2: not a line of logfmt: it has more than 10,000 keys");
  }

  private static RecordedRows read(String input, String... columns) throws IOException {
    return RecordedRows.of(
        new LogfmtFormat().create(new LogfmtFormat.Settings(TextEncoding.DEFAULT)),
        RecordedRows.varchars(columns),
        100_000,
        input);
  }
}
