package dev.txn.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What txn init says of files that it cannot be sure of, and that following its advice gives the
 * right rows.
 */
class InitDoubtsTest extends InFolder {
  private static final String REQUEST =
      " - - [05/Jan/2026:10:00:00 +0000] \"GET / HTTP/1.1\" 200 5";
  private static final String UNNAMED = "name,city,,\nAnn,Rome,x,y\nBob,Oslo,z,w\n";

  @ParameterizedTest
  @ValueSource(strings = {"csv", "xlsx"})
  void aHeaderWithUnnamedFieldsIsNotTakenForATitle(String format) throws IOException {
    put("a." + format, format.equals("csv") ? UNNAMED.getBytes(UTF_8) : workbook(UNNAMED));
    txn("init", "in").exits(2).says("a." + format + ":1", "not finished", "\"skip\"");
    Ran refused = txn("run").says("\"skip: 0\" if it is the header");
    assertThat(refused.exit()).isNotZero();
    edit("  type: " + format, "  skip: 0\n  type: " + format);
    assertThat(rows("*")).containsExactly("Ann,Rome,x,y", "Bob,Oslo,z,w");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"name,,,\nAnn,Rome,x,y\nBob,Oslo,z,w\n", "name,age,,\nAnn,old,x,y\nBob,7,z,w\n"})
  void aTitleThatMayBeTheHeaderIsNamed(String text) throws IOException {
    put("a.csv", text);
    txn("init", "in").exits(0).says("a.csv:1: this line is taken for a title", "skip: 0");
    pipeline(IDS.replace("jsonl, columns: {id: bigint}", "csv") + TO_OUT);
    assertThat(run().says("skip: 0").err())
        .containsOnlyOnce("a.csv:1: this line is taken for a title");
  }

  @Test
  void nanAsAMarkerIsNamed() throws IOException {
    put("a.csv", "id,x\n1,1.5\n2,NaN\n");
    txn("init", "in").exits(0).says("turns NaN into NULL");
    assertThat(yaml()).contains("# \"nulls\" turns NaN");
    assertThat(rows("id, x is null")).containsExactly("1,false", "2,true");
  }

  @Test
  void furtherFieldsOfAnAccessLogAreKept() throws IOException {
    put(
        "access.log",
        "203.0.113.9"
            + REQUEST
            + " \"-\" \"a \\\" b\" \"198.51.100.1\" 0.1, 0.2\n203.0.113.8"
            + REQUEST
            + " \"-\" \"curl\"\n");
    txn("init", "in").exits(0).says("trailing_fields", "on_bad_record: reject");
    assertThat(rows("columns('extra')")).containsExactly("198.51.100.1,\"0.1, 0.2\"", ",");
  }

  @ParameterizedTest
  @ValueSource(strings = {"access.log", "hits.txt"})
  void anAccessLogThatNoPatternFitsIsExplained(String name) throws IOException {
    put(name, ("198.51.100.1, 203.0.113.9" + REQUEST + " \"-\" \"curl\"\n").repeat(2));
    txn("init", "in").exits(0).says("list of addresses", "regular expression");
    assertThat(rows("line[:12]")).containsExactly("198.51.100.1", "198.51.100.1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"Ann,Rome\nBob,Oslo\n", "Ann,7 High St\nBob,9 Low Rd\n", "Ann,NA\nBob,5\n"})
  void aFirstLineThatLooksLikeTheOthersIsNamed(String text) throws IOException {
    put("a.csv", text);
    txn("init", "in").exits(0).says("header: false");
    edit("header: true  # if", "header: false  # if");
    pipeline(
        yaml().replaceFirst("(?s)    Ann:.*?\n\n", "    name: varchar\n    other: varchar\n\n"));
    assertThat(rows("name")).containsExactly("Ann", "Bob");
  }

  @ParameterizedTest
  @CsvSource({"1.5,#DIV/0!", "1.5,inf", "1.5,about 1234.50", "$5.50,free", "2024-03-01,soon"})
  void theCellThatMakesAColumnTextIsNamed(String usual, String odd) throws IOException {
    put("a.csv", "id,x\n1," + usual + "\n2," + odd + "\n");
    txn("init", "in").exits(0).says("\"" + odd + "\" at in/a.csv:3", "nulls");
    assertThat(rows("x = '" + odd + "'")).containsExactly("false", "true");
  }

  @Test
  void aSerialDateGetsTheSqlThatConvertsIt() throws IOException {
    put("a.csv", "id,date,salary\n1,45352,45000\n");
    String sql = "date '1899-12-30' + floor(\"date\")::integer";
    assertThat(txn("init", "in").exits(0).says("serial date, 2024-03-01", sql).err())
        .doesNotContain("salary");
    assertThat(rows(sql)).containsExactly("2024-03-01");
  }

  @Test
  void rejectingIsNamed() throws IOException {
    put("a.csv", "id,n\n1,2\n3,4\n5,6,7\n8,9\n");
    txn("init", "in").exits(0).says("on_bad_record: reject", "a.csv:4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"MacRoman", "UTF-16LE"})
  void anUnknownEncodingGetsAPipelineToSetItIn(String encoding) throws IOException {
    put("a.csv", "id,name\n1,crème\n2,Françoise\n3,Zoë\n".getBytes(Charset.forName(encoding)));
    assertThat(txn("init", "in").exits(2).says("not finished", "\"encoding\"").err())
        .doesNotContain("such as windows-1252");
    edit("  type: csv", "  type: csv\n  encoding: " + encoding);
    assertThat(rows("name")).containsExactly("crème", "Françoise", "Zoë");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "// note",
        "{\"n\":1 /* note */}",
        "# note",
        "{\"n\":NaN}",
        "{\"n\":+1}",
        "{\"n\":01}",
        "{'n':1}",
        "{\"n\":1,}",
        "\u001e{\"n\":1}"
      })
  void anErrorInJsonNamesNoOptionOfTheParser(String line) throws IOException {
    put("a.jsonl", "{\"n\":1}\n{\"n\":2}\n" + line + "\n");
    assertThat(txn("init", "in").exits(0).says("a.jsonl:3").err())
        .doesNotContain("Feature", "ALLOW_");
  }

  @ParameterizedTest
  @CsvSource({"a.csv,''", "a.csv,'id,name'", "a.jsonl,''", "a.txt,''"})
  void filesWithoutRecordsAreCalledThat(String name, String text) throws IOException {
    put(name, text);
    assertThat(txn("init", "in").exits(2).says("empty").err()).doesNotContain("workbooks");
  }

  private static byte[] workbook(String csv) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (Workbook book = new Workbook(bytes, "test", "1.0")) {
      Worksheet sheet = book.newWorksheet("a");
      List<String> lines = csv.lines().toList();
      for (int row = 0; row < lines.size(); row++) {
        String[] cells = lines.get(row).split(",", 0);
        for (int column = 0; column < cells.length; column++) {
          sheet.value(row, column, cells[column]);
        }
      }
    }
    return bytes.toByteArray();
  }

  @Test
  void theKindsOfDataThatThePipelineLeavesOutAreNamed() throws IOException {
    put("jan.csv", "id\n1\n");
    put("feb.csv", "id\n2\n");
    put("mar.xlsx", workbook("id\n3\n"));
    put("notes.pdf", "%PDF");
    Ran ran = txn("init", "in").exits(0).says("in/*.csv", "files like in/mar.xlsx are left out");
    assertThat(ran.err()).doesNotContain("notes.pdf");
  }

  @Test
  void aFileThatThePathMatchesIsNotCalledLeftOut() throws IOException {
    put("app.log", "{\"id\":1}\n");
    put("web.log", "{\"id\":2}\n");
    put("old.log.json", "{\"id\":3}\n");
    assertThat(txn("init", "in").exits(0).says("in/*.log*").err()).doesNotContain("left out");

    Files.delete(folder.resolve("pipeline.yaml"));
    Files.move(
        folder.resolve("in/old.log.json"),
        Files.createDirectory(folder.resolve("in/sub")).resolve("old.log.json"));
    txn("init", "in").exits(0).says("files like in/sub/old.log.json are left out");
  }

  private void put(String name, String text) throws IOException {
    put(name, text.getBytes(UTF_8));
  }

  private void put(String name, byte[] content) throws IOException {
    Files.setLastModifiedTime(write("in/" + name, content), FileTime.from(Instant.EPOCH));
  }

  private String yaml() throws IOException {
    return Files.readString(folder.resolve("pipeline.yaml"));
  }

  private void edit(String old, String changed) throws IOException {
    assertThat(yaml()).contains(old);
    pipeline(yaml().replace(old, changed));
  }

  private List<String> rows(String columns) {
    run();
    return query(
        "select " + columns + " from read_parquet('" + folder.resolve("out") + "/*.parquet')");
  }
}
