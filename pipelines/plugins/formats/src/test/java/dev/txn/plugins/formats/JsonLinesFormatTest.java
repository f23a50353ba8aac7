package dev.txn.plugins.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.plugins.formats.json.JsonLinesFormat;
import dev.txn.plugins.formats.json.JsonRecordDecoder;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonLinesFormatTest {
  private static final List<Column> COLUMNS =
      List.of(
          new Column("a", ColumnType.parse("varchar"), List.of("a", "é"), false),
          new Column("b", ColumnType.parse("json")));

  @Test
  void valuesKeepTheirDigitsAndNestedOnesTheirText() throws IOException {
    RecordedRows read =
        read(
            1000,
            """
            \uFEFF{"a": 1234567890.123456789, "b": {"x": [1.10, 1e400]}}\r

            \s
            {"é":"second name","b":"q\\u0041"}
            {"é":"loses","a":"tab\\t\\ud83d\\ude00","b":null,"other":[]}
            {}\
            """);

    assertThat(read.rows)
        .containsExactly(
            List.of("1234567890.123456789", "{\"x\": [1.10, 1e400]}"),
            List.of("second name", "\"q\\u0041\""),
            Arrays.asList("tab\t😀", null),
            Arrays.asList(null, null));
    assertThat(read.lines).containsExactly(1L, 4L, 5L, 6L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"z\":1,\"z\":2}",
        "[1]",
        "{\"a\":1}{\"a\":",
        "{\"a\":1} 2",
        "{",
        "{\"a\":",
        "{\"a\":[",
        "{\"a\":01}",
        "{\"a\":NaN}",
        "{\"a\":\"\\ud800\"}",
        "{\"a\":1,}",
        "{\"a\":\"cut"
      })
  void aBadLineLeavesItsNeighboursAlone(String bad) throws IOException {
    RecordedRows read = read(1000, "{\"a\":1}\n" + bad + "\n{\"a\":3}\n");

    assertThat(read.lines).containsExactly(1L, 3L);
    assertThat(read.rejects).singleElement().asString().startsWith("2: ").doesNotContain("Feature");
  }

  @Test
  void limitsOnLengthAndDepthRejectOneLineEach() throws IOException {
    String fits = "{\"a\":\"" + "x".repeat(200_000 - 8) + "\"}";
    RecordedRows read =
        read(
            200_000,
            fits
                + "\r\n"
                + fits
                + " \n"
                + "y".repeat(900_000)
                + "\n{\"b\":"
                + "[".repeat(2000)
                + "\n{\"a\":5}");

    assertThat(read.lines).containsExactly(1L, 5L);
    assertThat(read.rejects)
        .satisfiesExactly(
            first -> assertThat(first).startsWith("2: the record is longer than max_record"),
            second -> assertThat(second).startsWith("3: the record is longer than max_record"),
            third -> assertThat(third).startsWith("4: the JSON is nested past 1000"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theScannerAgreesWithJacksonOnGeneratedAndMutatedLines(boolean hasPointers)
      throws IOException {
    byte[] input = generatedAndMutatedLines();
    List<Column> columns =
        hasPointers ? RecordedRows.varchars("/a/b", "/a/b/c", "/b", "b", "/c/1", "/é/c") : COLUMNS;
    RecordedRows scanned = new RecordedRows(columns, 1000);
    RecordedRows parsed = new RecordedRows(columns, 1000);

    for (RecordedRows rows : List.of(scanned, parsed)) {
      LineSplitter.of(new InputBuffer(new ByteArrayInputStream(input), rows))
          .forEach(new JsonRecordDecoder(rows, TextEncoding.DEFAULT, rows == scanned));
    }

    assertThat(scanned.rows.size()).isBetween(30_000, 70_000).isEqualTo(parsed.rows.size());
    for (int i = 0; i < parsed.rows.size(); i++) {
      assertThat(scanned.rows.get(i))
          .as("line %d", parsed.lines.get(i))
          .isEqualTo(parsed.rows.get(i));
    }
    assertThat(scanned.rejects).isEqualTo(parsed.rejects);
    assertThat(scanned.extras).isEqualTo(parsed.extras);
  }

  private static byte[] generatedAndMutatedLines() {
    Random random = new Random(2);
    List<String> keys =
        List.of(
            "a,b,é,c,/a/b,\\u0061,,thirteen-long,thirteen-lon_,fourteen-long1,fourteen-long2"
                .split(","));
    List<String> values =
        List.of(
            "0",
            "-0",
            "-12.50",
            "1e+5",
            "2E-3",
            "true",
            "false",
            "null",
            "\"\"",
            "\"ü x\"",
            "\"\\n\"",
            "\"a \\\"quoted\\\" \\\\ path\\/with\\t\\b\\f\\r\"",
            "\"\\u00e9\\ud83d\\ude00\"",
            "\"\\ud83d\"",
            "\"\\ud83d\\u0041\\ude00\"",
            "\"x\\u0000\\u20ACy\"",
            "[1, 2]",
            "[[],{ },[{\"a\":null}]]",
            "{\"b\":{\"c\":1,\"c\":2}}",
            "{\"a\":{\"b\":1},\"b\":{\"c\":\"\\u00e9\",\"a\":[]}}",
            "{ \"b\" : \"x\\n\" , \"c\" : 2 }",
            "{\"b\":null,\"\\u0062\":1}",
            "{\"a\":1}");
    ByteArrayOutputStream input = new ByteArrayOutputStream();
    for (int i = 0; i < 100_000; i++) {
      byte[] line =
          IntStream.range(0, random.nextInt(4))
              .mapToObj(
                  n ->
                      "\""
                          + pick(random, keys)
                          + "\":"
                          + " ".repeat(random.nextInt(2))
                          + pick(random, values)
                          + " ".repeat(random.nextInt(2)))
              .collect(joining(",", "{", "}"))
              .getBytes(UTF_8);
      if (random.nextBoolean()) {
        byte[] noise = "{}[]\",:.-+eE01 \t\r\\n\0\u007fÿ".getBytes(ISO_8859_1);
        line[random.nextInt(line.length)] = noise[random.nextInt(noise.length)];
      }
      input.writeBytes(line);
      input.write('\n');
    }
    return input.toByteArray();
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static RecordedRows read(int maxRecord, String input) throws IOException {
    return RecordedRows.of(
        new JsonLinesFormat().create(new JsonLinesFormat.Settings(null, TextEncoding.DEFAULT)),
        COLUMNS,
        maxRecord,
        input);
  }
}
