package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Files as people really save them give the rows of the clean one, or a message with the cause and
 * the setting.
 */
class SavedFilesTest extends InFolder {
  private static final String CSV = "id,user_name,price\n1,Zoë,1.50\n2,\"a, b\",20.00\n";
  private static final String ROWS =
      "{\"id\":1,\"user_name\":\"Zoë\",\"price\":1.50}\n"
          + "{\"id\":2,\"user_name\":\"a, b\",\"price\":20.00}\n";
  private static final String COLUMNS =
      "columns: {id: bigint, user_name: varchar, price: 'decimal(9,2)'}";

  private void reads(String type, String settings, String more) throws IOException {
    pipeline(
        IDS.replace("type: jsonl, columns: {id: bigint}", "type: " + type + ", " + settings)
            + more);
  }

  static Stream<byte[]> waysToSave(String clean) {
    return Stream.of(
        ("\uFEFF" + clean).getBytes(UTF_8),
        clean.replace("\n", "\r\n").getBytes(UTF_8),
        clean.replaceFirst("\n", "\r\n").getBytes(UTF_8),
        clean.replace("\n", "\r").getBytes(UTF_8),
        ("\n" + clean.replace("\n", "\n\n")).getBytes(UTF_8),
        clean.strip().getBytes(UTF_8),
        ("\uFEFF" + clean).getBytes(StandardCharsets.UTF_16LE),
        clean.getBytes(StandardCharsets.UTF_16));
  }

  @ParameterizedTest
  @CsvSource({"csv,true", "csv,false", "jsonl,true", "jsonl,false", "lines,false"})
  void marksLineEndsAndUtf16MakeNoDifference(String type, boolean declared) throws IOException {
    reads(type, declared ? COLUMNS : "", "");
    List<byte[]> ways =
        waysToSave(Map.of("csv", CSV, "jsonl", ROWS).getOrDefault(type, "a\né\n")).toList();
    for (int i = 0; i < ways.size(); i++) {
      write("in/" + i, ways.get(i));
    }

    assertThat(run().out())
        .isEqualTo(
            (type.equals("lines") ? "{\"line\":\"a\"}\n{\"line\":\"é\"}\n" : ROWS)
                .repeat(ways.size()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "id;user_name;price\n1;Zoë;1.50\n2;a, b;20.00\n",
        "id\tuser_name\tprice\n1\tZoë\t1.50\n2\ta, b\t20.00\n",
        "sep=|\nid|user_name|price\n1|Zoë|1.50\n2|a, b|20.00\n",
        "Sales report,,\n,,\n" + CSV + ",,\n",
        "Sales\n\n" + CSV + "  \n",
        "id, user_name, price\n1, Zoë, 1.50\n2, \"a, b\", 20.00\n",
        "id,user_name,price,\n1,Zoë,1.50,\n2,\"a, b\",20.00,\n"
      })
  void delimitersTitlesAndEmptyRowsAreFoundWithOrWithoutColumns(String saved) throws IOException {
    write("in/a", saved);
    reads("csv", "", "");
    assertThat(txn("preview").exits(0).out()).contains(ROWS.indent(2));

    reads("csv", COLUMNS, "");
    assertThat(run().out()).isEqualTo(ROWS);
  }

  @Test
  void decimalCommasAndWindows1252NameTheirSetting() throws IOException {
    write("in/a", " ID ;User Name;PRICE\n1;Zoë;1,50\n2;a, b;20,00\n".getBytes("windows-1252"));
    reads("csv", COLUMNS, "");
    txn("run").exits(1).says("in/a:2", "set \"encoding\"");
    reads("csv", "encoding: windows-1252, " + COLUMNS, "");
    txn("run").exits(1).says("\"1,50\"", "set decimal");

    reads("csv", "encoding: auto, decimal: ',', " + COLUMNS, "");
    write("in/b", "id;user_name;price\n1;Zoë;1,50\n2;a, b;20\n");
    assertThat(run().out()).isEqualTo(ROWS + ROWS);
    write("in/c", "id;user_name;price\n1;x;1.500\n");
    txn("run").exits(1).says("has a point");
  }

  @Test
  void fieldsMatchByNameAndAMissingOneMustBeOptional() throws IOException {
    write("in/a", "id,name\n1,x\n");
    write("in/b", "name,id\ny,2\n");
    write("in/c", "id\n3\n");
    reads("csv", "columns: {id: bigint, name: varchar}", TO_OUT);
    txn("run").exits(1).says("in/c: the header lacks \"name\"", "optional");

    reads("csv", "columns: {id: bigint, name: {type: varchar, optional: true}}", TO_OUT);
    run();

    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"name\":\"x\"}", "{\"id\":2,\"name\":\"y\"}", "{\"id\":3,\"name\":null}");
  }

  @Test
  void recordsAreNeverPassedOverAsATitleOrTakenForAHeader() throws IOException {
    write("in/a", "1,x,2.50\n2,y,3.50\n" + CSV);
    reads("csv", COLUMNS, "");
    txn("run").exits(1).says("the header lacks");
    reads("csv", "", "");
    txn("run").exits(1).says("may be a header or a record", "\"header\"");
    write("in/a", "Who,,Money\n" + CSV);
    txn("run").exits(1).says("the header may be the next one", "\"skip\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      value = {
        "Artikel;Preis, EUR/Apfel;1,50#set \"delimiter\"",
        "name/Smith, John/Doe, Jane/Roe, Ann#one column of text",
        "id,tags/1,a|b|c/2,d|e|f/3,g|h|i,x#{\"id\":1,\"tags\":\"a|b|c\"}",
        "Report:,Sales,,/a,b,c,d/1,2,3,4#{\"a\":1,\"b\":2",
        "Report:,Sales,/a,b,c/1,2,3#the header may be the next one",
        "id;n/1;1.234#\"n\":\"1.234\""
      })
  void anOddShapeIsReadRightOrAskedAbout(String lines, String expected) throws IOException {
    write("in/a", lines.replace('/', '\n'));
    reads("csv", "", "on_bad_record: reject\n");

    txn("run").says(expected);
  }

  @Test
  void aPointThatMayGroupThousandsAndASkipPastTheEndAreRefused() throws IOException {
    write("in/a", "id;userName;price\n1;x;1.200\n");
    reads("csv", COLUMNS, "");
    txn("run").exits(1).says("may group thousands");
    reads("csv", "skip: 2, " + COLUMNS, "");
    txn("run").exits(1).says("has no header");

    reads("csv", "decimal: ., " + COLUMNS, "");
    assertThat(run().out()).isEqualTo("{\"id\":1,\"user_name\":\"x\",\"price\":1.20}\n");
  }

  @Test
  void dayAndMonthAreNeverGuessed() throws IOException {
    write("in/a", "d\n01/02/2026\n");
    reads("csv", "", "");
    txn("preview").exits(0).says("{\"d\":\"01/02/2026\"}");
    reads("csv", "columns: {d: date}", "");
    txn("run").exits(1).says("\"format\"");
    reads("csv", "columns: {d: {type: date, format: ['%d/%m/%Y', '%m/%d/%Y']}}", "");
    txn("run").exits(1).says("means one thing as %d/%m/%Y and another as %m/%d/%Y");

    reads("csv", "columns: {d: {type: date, format: '%d/%m/%Y'}}", "");
    assertThat(run().out()).isEqualTo("{\"d\":\"2026-02-01\"}\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "date|%Y%m%d|20260131|2026-01-31",
        "date|%d-%b-%y|5-JAN-69|1969-01-05",
        "date|%A, %B %-d, %Y|Monday, January 5, 2026|2026-01-05",
        "timestamp|%m/%d/%Y %I:%M %p|1/5/2026 12:07 am|2026-01-05T00:07:00",
        "timestamp|%F %T,%f|2026-01-05 10:00:00,120|2026-01-05T10:00:00.12",
        "timestamp|%Y/%j|2026/032|2026-02-01T00:00:00",
        "timestamptz|%d/%b/%Y:%H:%M:%S %z|05/Jan/2026:10:00:00 +0130|2026-01-05T08:30:00Z",
        "timestamptz|%s|1767607200|2026-01-05T10:00:00Z",
        "timestamptz|%F %T%z|2026-01-05 10:00:00+02|2026-01-05T08:00:00Z"
      })
  void formatsAreStrptimes(String type, String format, String written, String iso)
      throws IOException {
    write("in/a", "{\"d\":\"" + written + "\"}\n{\"d\":\"" + written + "x\"}\n");
    reads(
        "jsonl",
        "columns: {d: {type: " + type + ", format: '" + format + "'}}",
        "max_rejects: 1\n");

    assertThat(run().out()).isEqualTo("{\"d\":\"" + iso + "\"}\n");
  }

  @Test
  void aFormatThatWouldLoseOrInventSomethingIsAWrongPipeline() throws IOException {
    reads(
        "csv",
        "columns: {a: {type: date, format: '%F %T'}, b: {type: timestamptz, format: '%F %T'}, c:"
            + " {type: date, format: '%m/%Y'}, d: {type: date, format: '%F%q'}}",
        "");

    txn("run").exits(2).says("4 problems");
  }

  @Test
  void oneJsonArrayIsReadLikeItsLines() throws IOException {
    write(
        "in/a",
        "[\n  {\n    \"id\": 1, \"s\": \"],\\\"{\"\n  },\n  7,\n  {\"id\": 2, \"n\": [{}]}\n]\n");
    write("in/b", "[{\"id\":3},{\"id\":4}]");
    write("in/c", "[]\n");
    write("in/d", "[1]\n{\"id\":5}\n");
    write("in/e", "[{\"id\":6},");
    pipeline(IDS + "on_bad_record: reject\n" + TO_OUT);

    txn("run").exits(1).says("in/e:1: the JSON array is cut short");

    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L, 5L);
    txn("inspect", "--txid", "1").says("in/a:5: the line is not a JSON object");
  }

  @Test
  void badRecordsLeaveTheirNeighboursAloneUpToMaxRejects() throws IOException {
    write(
        "in/a",
        "{\"id\":1}\n{\"id\":2,\"id\":2}\n{\"id\":3,\"x\":\"\u00ff\"}\n\"text\"\n{\"id\":5}\n"
            .getBytes(ISO_8859_1));
    pipeline(IDS + "max_rejects: 2\n" + TO_OUT);
    txn("run").exits(1).says("more bad records than max_rejects (2)", "in/a:2");
    pipeline(IDS + "max_rejects: 59.9%\n" + TO_OUT);
    txn("run").exits(1).says("3 of 5 records are bad");

    pipeline(IDS + TO_OUT);
    txn("run", "--max-rejects", "60%").exits(0);

    assertThat(idsIn("out")).containsExactly(1L, 5L);
    txn("replay", "--txid", "1").exits(0);
  }

  @Test
  void namedGroupsAreColumnsAndNoPatternCanHang() throws IOException {
    write("in/a", "7 WARN disk\n8 INFO\n" + "1".repeat(200_000) + "\n");
    reads(
        "lines",
        "pattern: '^(?<n>(\\d+)+)? (?P<level>\\w+)(?: (?<text>.*))?$', columns: {id: {type: bigint,"
            + " from: n}, text: varchar}",
        "on_bad_record: reject\n");

    assertThat(run().says("1 rejected").out())
        .isEqualTo("{\"id\":7,\"text\":\"disk\"}\n{\"id\":8,\"text\":null}\n");
  }
}
