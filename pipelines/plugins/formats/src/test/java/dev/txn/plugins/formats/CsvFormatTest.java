package dev.txn.plugins.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.api.rows.Column;
import dev.txn.plugins.formats.csv.CsvFormat;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvFormatTest {
  private static final List<Column> COLUMNS = RecordedRows.varchars("id", "name");

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\r"})
  void fieldsMatchByNameWithAnyLineEnd(String end) throws IOException {
    RecordedRows read =
        read(
            100,
            "\uFEFF Name ,extra,ID\n\"a,\"\"b\"\"\nc\",x,1\n\n\"\",,2\n,5\" nail,3"
                .replace("\n", end));

    assertThat(read.rows)
        .containsExactly(
            List.of("1", "a,\"b\"" + end + "c"), List.of("2", ""), Arrays.asList("3", null));
    assertThat(read.lines).containsExactly(2L, 5L, 6L);
  }

  @Test
  void aStrayQuoteCostsOnlyItsOwnLine() throws IOException {
    String hint = "; if quotes are part of the text, set \"quote: none\"";
    RecordedRows read =
        read(100, "id,name\n1,\"open\n2,\"b\"\n3\n4,d,extra\n5,\"never closed\n6,f\n");

    assertThat(read.rows).containsExactly(List.of("2", "b"), List.of("6", "f"));
    assertThat(read.rejects)
        .containsExactly(
            "2: a quoted field has text after its closing quote" + hint,
            "4: the record has 1 field, and the header has 2",
            "5: the record has 3 fields, and the header has 2",
            "6: a quote is never closed" + hint);
  }

  @Test
  void theLinesInsideAnOverlongRecordAreNeverTakenForRecords() throws IOException {
    RecordedRows read = read(100, "id,name\n1,\"" + "7,inside\n".repeat(20_000) + "\"\n2,b\n");

    assertThat(read.rows).containsExactly(List.of("2", "b"));
    assertThat(read.lines).containsExactly(20_003L);
    assertThat(read.rejects).singleElement().asString().contains("max_record");
  }

  @Test
  void aQuoteThatSwallowsMoreThanMaxRecordFailsTheInput() {
    assertThatThrownBy(() -> read(100, "id,name\n1,\"" + "7,lost\n".repeat(20_000)))
        .hasMessageContaining("input:2")
        .hasMessageContaining("never closed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"id,title|lacks \"name\"", "id,Name,NAME|more than once"})
  void aHeaderThatDoesNotFitFailsTheInput(String header, String message) {
    assertThatThrownBy(() -> read(100, header + "\n")).hasMessageContaining(message);
  }

  @Test
  void randomRecordsSurviveWhereverTheBufferEnds() throws IOException {
    Random random = new Random(3);
    List<String> pieces = List.of("a", "é", ",", "\"", "\n", "\r", " ", "😀", "xyz");
    List<List<String>> records = new ArrayList<>();
    StringBuilder text = new StringBuilder("id,name\n");
    for (int i = 0; i < 200_000; i++) {
      List<String> record =
          Stream.generate(
                  () ->
                      random
                          .ints(random.nextInt(5), 0, pieces.size())
                          .mapToObj(pieces::get)
                          .collect(joining()))
              .limit(2)
              .toList();
      records.add(record);
      text.append(
          record.stream()
              .map(
                  field ->
                      field.matches("[^\",\r\n]+")
                          ? field
                          : '"' + field.replace("\"", "\"\"") + '"')
              .collect(joining(",")));
      text.append(random.nextBoolean() ? "\n" : "\r\n");
    }

    RecordedRows read = read(100, text.toString());

    assertThat(read.rejects).isEmpty();
    assertThat(read.rows.equals(records)).isTrue();
  }

  private static RecordedRows read(int maxRecord, String input) throws IOException {
    return RecordedRows.of(
        new CsvFormat()
            .create(
                new CsvFormat.Settings(
                    null,
                    null,
                    CsvFormat.SpecialCharacter.parse("none"),
                    null,
                    null,
                    0,
                    0,
                    null,
                    TextEncoding.DEFAULT)),
        COLUMNS,
        maxRecord,
        input);
  }
}
