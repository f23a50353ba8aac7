package dev.txn.plugins.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.Format;
import dev.txn.plugins.formats.json.JsonLinesFormat;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Pointers, {@code records}, and documents that are not one to a line. */
class JsonDocumentsTest {
  private static final List<String> KEYS = List.of("a", "0", "x/y", "~", "", "é\"}");
  private static final List<String> POINTERS =
      List.of("/a", "/a/0", "/0/a/1", "/x~1y/~0", "//", "/a/00", "/é\"}/a");

  private final JsonMapper jackson = new JsonMapper();
  private final Random random = new Random(16);

  @Test
  void pointersAgreeWithJacksonInEveryLayout() throws IOException {
    List<Column> columns =
        POINTERS.stream().map(pointer -> new Column(pointer, ColumnType.parse("json"))).toList();
    for (int round = 0; round < 20; round++) {
      List<ObjectNode> records = Stream.generate(() -> object(3)).limit(600).toList();
      RecordedRows read =
          RecordedRows.of(
              format(null),
              columns,
              1 << 20,
              records.stream().map(this::written).collect(joining()));

      assertThat(read.rejects).isEmpty();
      assertThat(read.rows).hasSameSizeAs(records);
      for (int i = 0; i < records.size(); i++) {
        for (int column = 0; column < columns.size(); column++) {
          JsonNode expected = records.get(i).at(POINTERS.get(column));
          assertThat(jackson.readTree(requireNonNullElse(read.rows.get(i).get(column), "null")))
              .isEqualTo(expected.isMissingNode() ? jackson.nullNode() : expected);
        }
      }
    }
  }

  @Test
  void theRecordsOfEachDocumentAreFoundAmongItsOtherValues() throws IOException {
    for (int round = 0; round < 100; round++) {
      StringBuilder input = new StringBuilder();
      List<List<String>> expected = new ArrayList<>();
      for (int documents = 0; documents < 3; documents++) {
        ObjectNode document = object(2);
        ArrayNode records = document.putArray("pa/ges").add(value(2)).addObject().putArray("items");
        document.set("after", value(2));
        for (int count = random.nextInt(round % 10 == 0 ? 3000 : 4); count > 0; count--) {
          records.add(object(1).put("n", expected.size()));
          expected.add(List.of(Integer.toString(expected.size())));
        }
        input.append(written(document));
      }
      RecordedRows read = read("/pa~1ges/1/items", input.toString());
      assertThat(read.rejects).isEmpty();
      assertThat(read.rows).isEqualTo(expected);
    }
  }

  @Test
  void cutLinesSpoilNoOtherLineWhereverTheyAreCut() throws IOException {
    for (String records : Arrays.asList(null, "/d")) {
      String whole = "{\"n\":1,\"d\":[{\"n\":1,\"o\":{\"s\":\"}\"}}]}";
      for (int first = 1; first < whole.length(); first++) {
        for (int second = 1; second < whole.length(); second++) {
          RecordedRows read =
              read(
                  records,
                  String.join(
                      "\n",
                      whole.substring(0, first),
                      whole,
                      whole.substring(0, second),
                      whole.substring(0, first),
                      whole));
          assertThat(read.lines).containsExactly(2L, 5L);
          assertThat(read.rejects).hasSize(3);
        }
      }
    }
  }

  @Test
  void recordsKnowTheLineOnWhichTheyStart() throws IOException {
    RecordedRows read =
        read(
            null,
            "{\"n\":1}{\"n\":2}\r\n"
                + "{\r\n"
                + " \"n\": 3\r\n"
                + "} {\"n\":\n"
                + "4}\n"
                + "bad\n"
                + "{\n"
                + "\"n\": x\n"
                + "}\n"
                + "{\"n\":5}");
    assertThat(read.lines).containsExactly(1L, 1L, 2L, 4L, 10L);
    assertThat(read.rejects).map(reject -> reject.split(":", 2)[0]).containsExactly("6", "7");
  }

  @Test
  void aFileWithoutLineEndsMayBeLongerThanARecord() throws IOException {
    assertThat(read(null, "{\"n\":1}".repeat(50_000)).rows).hasSize(50_000);
  }

  @Test
  void aLongSecondLineIsPartOfTheDocumentUnlessItIsADocumentItself() throws IOException {
    String records = "{\"n\":1},".repeat(499) + "{\"n\":1}]}\n";
    assertThat(read("/d", "{\"d\":[\n" + records).rows).hasSize(500);
    assertThat(read("/d", "{\"a\":1,\n\"d\":[" + records).rows).hasSize(500);
    RecordedRows afterCut = read("/d", "{\"d\":[\n\n{\"d\":[" + records);
    assertThat(afterCut.rows).hasSize(500);
    assertThat(afterCut.rejects).singleElement().asString().startsWith("1: not valid JSON");
  }

  @Test
  void aDamagedPrettyDocumentFailsTheInputAndGivesNoInnerObjectAsARow() {
    assertThatThrownBy(() -> read(null, "{\n \"a\": [\n  {\"n\":1}\n{\n \"n\": 2\n}\n"))
        .hasMessage("input:7: the JSON document is cut short");
    assertThatThrownBy(() -> read("/d", "{\"d\":[],\"\\u0064\":[]}"))
        .hasMessage("input:1: the JSON document repeats the key \"d\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"d\":[%s{}]}\n", "{\n\"d\":[%s{}]}", "[{\"d\":[%s{}]}]"})
  void aDocumentThatIsTooLongNamesRecords(String document) throws IOException {
    assertThat(read(null, document.formatted("{\"n\":1},".repeat(20_000))).rejects)
        .singleElement()
        .asString()
        .contains("max_record", "set \"records\"");
  }

  @Test
  void aDocumentWithoutTheArrayIsOneBadRecord() throws IOException {
    RecordedRows read =
        read("/d", "{\"d\":[]}\n{\"d\":null}\n{\"error\":1}\n{\"d\":[{\"n\":1},2]}");
    assertThat(read.rows).containsExactly(List.of("1"));
    assertThat(read.rejects)
        .containsExactly(
            "2: the document has no array at \"/d\", where \"records\" points",
            "3: the document has no array at \"/d\", where \"records\" points",
            "4: the line is not a JSON object");
  }

  @Test
  void aFieldWithAPointersVeryNameComesFirst() throws IOException {
    assertThat(
            RecordedRows.of(
                    format(null),
                    RecordedRows.varchars("/a"),
                    1000,
                    "{\"a\":1,\"/a\":2}\n{\"a\":1,\"/a\":null}\n{\"a\":1}\n{\"/a\":2}")
                .rows)
        .map(row -> row.get(0))
        .containsExactly("2", null, "1", "2");
  }

  @Test
  void aMessageGivesAllItsRecordsOrNone() throws IOException {
    RecordedRows rows = new RecordedRows(RecordedRows.varchars("n"), 1000);
    Format.ValueDecoder messages = format("/d").values(rows);
    for (String message : List.of("{\n\"d\":[{\"n\":1},{\"n\":2}]}", "{\n\"d\":[{\"n\":3},{")) {
      messages.decode(message.getBytes(UTF_8), message.length());
    }
    assertThat(rows.rows).containsExactly(List.of("1"), List.of("2"));
    assertThat(rows.rejects).hasSize(1);
  }

  private String written(JsonNode document) {
    String text =
        List.of(
                document.toString(),
                document.toPrettyString(),
                document.toPrettyString().replaceFirst("\n", ""))
            .get(random.nextInt(3));
    return text + List.of("", " ", "\n", "\r\n\n").get(random.nextInt(4));
  }

  private ObjectNode object(int depth) {
    ObjectNode object = jackson.createObjectNode();
    for (int i = random.nextInt(5); i > 0; i--) {
      object.set(KEYS.get(random.nextInt(KEYS.size())), value(depth - 1));
    }
    return object;
  }

  private JsonNode value(int depth) {
    return switch (random.nextInt(depth > 0 ? 7 : 3)) {
      case 0 -> jackson.nullNode();
      case 1 -> jackson.valueToTree(random.nextInt());
      case 2 -> jackson.valueToTree("],\\\"{\n");
      case 3, 4 -> jackson.createArrayNode().add(value(depth - 1)).add(value(depth - 1));
      default -> object(depth);
    };
  }

  private static Format format(String records) {
    return new JsonLinesFormat()
        .create(new JsonLinesFormat.Settings(records, TextEncoding.DEFAULT));
  }

  private static RecordedRows read(String records, String input) throws IOException {
    return RecordedRows.of(format(records), RecordedRows.varchars("n"), 1000, input);
  }
}
