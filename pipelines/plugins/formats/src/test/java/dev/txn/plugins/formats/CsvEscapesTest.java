package dev.txn.plugins.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.Framing;
import dev.txn.plugins.formats.csv.CsvFormat;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;
import tools.jackson.dataformat.csv.CsvWriteFeature;

/** Random tables in each way of quoting and escaping, read whole and as they grow. */
class CsvEscapesTest {
  private static final List<Column> COLUMNS = RecordedRows.varchars("a", "b");
  private static final List<String> PIECES =
      List.of("a", "N", "é", "\t", ",", "\"", "'", "\\", "\n", "\r\n", "\rx", "#", ".", "7");

  private final Random random = new Random(16);

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mysql", "octal", "hex"})
  void aTextDumpGivesItsValuesWhereverTheBufferEnds(String style) throws IOException {
    List<List<String>> table = table(20_000);
    String dump =
        table.stream()
            .map(
                row ->
                    row.stream()
                        .map(value -> escaped(value, style))
                        .collect(joining("\t", "", "\n")))
            .collect(joining());

    RecordedRows read =
        RecordedRows.of(
            format("tab", "none", "\\", null), COLUMNS, 1000, "a\tb\nunit\n" + dump + "\\.\n");

    assertThat(read.rejects).isEmpty();
    assertThat(read.rows.equals(table)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatJacksonWritesWithAnotherQuoteIsReadBack(boolean escapesQuotes) throws IOException {
    List<List<String>> table = table(20_000);
    String text =
        new CsvMapper()
            .writer(CsvSchema.emptySchema().withQuoteChar('\'').withEscapeChar('\\'))
            .with(CsvWriteFeature.ALWAYS_QUOTE_STRINGS)
            .withFeatures(
                escapesQuotes
                    ? new CsvWriteFeature[] {CsvWriteFeature.ESCAPE_QUOTE_CHAR_WITH_ESCAPE_CHAR}
                    : new CsvWriteFeature[0])
            .writeValueAsString(table);

    RecordedRows read =
        RecordedRows.of(format(",", "'", "\\", null), COLUMNS, 1000, "a,b\nunit\n" + text);

    assertThat(read.rejects).isEmpty();
    assertThat(read.rows.equals(table)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"none,\\", "\",\\", "\",none", "none,none"})
  void slicesOfAnyTextGiveWhatTheWholeDoes(String quote, String escape) throws IOException {
    Format format = format("tab", quote, escape, "#");
    String preamble = "#\"\na\tb\nunit\r\n";
    for (int i = 0; i < 500; i++) {
      // A second field that is never empty keeps trailing delimiters out of the comparison.
      String text =
          table(6).stream()
              .map(row -> row.get(0) + "\t" + row.get(1) + "\n")
              .collect(joining())
              .replace("\t", "\tx");
      byte[] bytes = text.getBytes(UTF_8);
      RecordedRows sliced = new RecordedRows(COLUMNS, 1000);
      Framing framing =
          format
              .framing(new ByteArrayInputStream((preamble + text).getBytes(UTF_8)), sliced)
              .orElseThrow();
      assertThat(framing.preamble()).isEqualTo(new Framing.Extent(preamble.length(), 3));
      for (int from = 0, written = 0; from < bytes.length; ) {
        written = Math.min(bytes.length, written + random.nextInt(12));
        int length =
            (int)
                framing
                    .measure(
                        new ByteArrayInputStream(bytes, from, written - from),
                        1 + random.nextInt(20),
                        written == bytes.length ? Framing.Growth.ENDED : Framing.Growth.GROWING)
                    .bytes();
        format.decodeSlice(
            new ByteArrayInputStream(
                (preamble + new String(bytes, from, length, UTF_8)).getBytes(UTF_8)),
            sliced);
        from += length;
      }

      RecordedRows whole = RecordedRows.of(format, COLUMNS, 1000, preamble + text);
      assertThat(sliced.rows).as(text).isEqualTo(whole.rows);
      assertThat(sliced.rejects).as(text).hasSameSizeAs(whole.rejects);
    }
  }

  @Test
  void escapedLineEndsInAnOverlongRecordStartNoRecord() throws IOException {
    RecordedRows read =
        RecordedRows.of(
            format("tab", "none", "\\", null),
            COLUMNS,
            100,
            "a\tb\nunit\n1\t" + "x\\\n7\tinside".repeat(20_000) + "\n2\tb\n");

    assertThat(read.rows).containsExactly(List.of("2", "b"));
    assertThat(read.lines).containsExactly(20_004L);
  }

  @Test
  void theHeaderIsFoundBelowMoreCommentsThanTheBufferHolds() throws IOException {
    RecordedRows read =
        RecordedRows.of(
            format(null, "none", "none", "##"),
            COLUMNS,
            1 << 20,
            "## about, this\n".repeat(10_000) + "a\tb\nunit\n#\t2\n");

    assertThat(read.rows).containsExactly(List.of("#", "2"));
  }

  private static Format format(String delimiter, String quote, String escape, String comment) {
    return new CsvFormat()
        .create(
            new CsvFormat.Settings(
                delimiter == null ? null : CsvFormat.Delimiter.parse(delimiter),
                CsvFormat.SpecialCharacter.parse(quote),
                CsvFormat.SpecialCharacter.parse(escape),
                null,
                null,
                1,
                0,
                comment,
                TextEncoding.DEFAULT));
  }

  private List<List<String>> table(int rows) {
    return Stream.generate(() -> List.of(value(), value())).limit(rows).toList();
  }

  private String value() {
    return random
        .ints(random.nextInt(5), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(joining());
  }

  private static String escaped(String value, String style) {
    byte[] bytes = value.getBytes(UTF_8);
    return switch (style) {
      case "postgres" ->
          value
              .replace("\\", "\\\\")
              .replace("\t", "\\t")
              .replace("\n", "\\n")
              .replace("\r", "\\r");
      case "mysql" -> value.replaceAll("[\\\\\t\n]", "\\\\$0");
      default ->
          IntStream.range(0, bytes.length)
              .mapToObj(
                  i -> (style.equals("hex") ? "\\x%02x" : "\\%03o").formatted(bytes[i] & 0xFF))
              .collect(joining());
    };
  }
}
