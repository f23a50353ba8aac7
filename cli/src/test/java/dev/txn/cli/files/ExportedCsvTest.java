package dev.txn.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** CSV and TSV as databases and spreadsheets export them. */
class ExportedCsvTest extends InFolder {
  private static final String STRAY_QUOTES =
      "id\ttitle\tn\n1\t\"Open ended\t5\n2\tplain\t6\n3\tscreen 36\"\t7\n4\tlast\t8\n";
  private static final String ABC =
      "{\"a\":1,\"b\":\"x\",\"c\":3}\n{\"a\":2,\"b\":\"y\",\"c\":4}\n";

  private void reads(String settings) throws IOException {
    pipeline(IDS.replace("type: jsonl, columns: {id: bigint}", "type: csv, " + settings));
  }

  private void tails(String settings) throws IOException {
    pipeline(
        "name: p\ncoordinator: {type: tail, path: in/a}\nemitter: {type: csv, " + settings + "}\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\t", "|"})
  void strayQuotesThatWouldJoinLinesNameTheSetting(String delimiter) throws IOException {
    write("in/a", STRAY_QUOTES.replace("\t", delimiter));
    reads("");
    txn("run", "--max-rejects", "9")
        .exits(1)
        .says("in/a:2: a quote joins several lines", "quote: none");
    reads("quote: none");
    assertThat(run().out().lines())
        .containsExactly(
            "{\"id\":1,\"title\":\"\\\"Open ended\",\"n\":5}",
                "{\"id\":2,\"title\":\"plain\",\"n\":6}",
            "{\"id\":3,\"title\":\"screen 36\\\"\",\"n\":7}",
                "{\"id\":4,\"title\":\"last\",\"n\":8}");
  }

  @Test
  void linesThatMayBeOneRecordOrSeveralGetAWarningUntilQuoteIsSet() throws IOException {
    write("in/a", STRAY_QUOTES.replace('\t', ','));
    write("in/b", STRAY_QUOTES.replace("plain\t6", "short"));
    reads("");
    run().says("in/a:2: quotes join 3 lines", "in/b:2: quotes join 3 lines", "quote: none");
    write("in/c", STRAY_QUOTES);
    reads("quote: '\"'");
    Ran ran = run();
    assertThat(ran.out().lines()).hasSize(2);
    assertThat(ran.err()).doesNotContain("quote");
  }

  @Test
  void realLineBreaksInQuotedFieldsOfATsvStay() throws IOException {
    write("in/a", "a\tb\tc\r\n\"x\ny\"\tp\tq\r\nx\t\"p\n\"\"q\"\"\"\tr\r\nx\tp\t\"q\nr\"\r\n");
    reads("");
    Ran ran = run();
    assertThat(ran.out().lines())
        .containsExactly(
            "{\"a\":\"x\\ny\",\"b\":\"p\",\"c\":\"q\"}",
            "{\"a\":\"x\",\"b\":\"p\\n\\\"q\\\"\",\"c\":\"r\"}",
            "{\"a\":\"x\",\"b\":\"p\",\"c\":\"q\\nr\"}");
    assertThat(ran.err()).doesNotContain("quote");
  }

  @Test
  void aTitleThatStartsWithAQuotedWordNamesTheSetting() throws IOException {
    write("in/a", "id\ttitle\tn\n1\t\"Heroes\" live\t5\n2\tx\t6\n");
    reads("");
    txn("run").exits(1).says("in/a:2", "set \"quote: none\"");
    reads("quote: none");
    run().says("{\"id\":1,\"title\":\"\\\"Heroes\\\" live\",\"n\":5}");
  }

  @Test
  void tailDoesNotWaitForEverForAStrayQuoteToClose() throws IOException {
    write("in/a", "id\ttitle\tn\n0\tfirst\t4\n");
    tails("");
    run();
    append("in/a", "1\t\"Open ended\t5\n2\tplain\t6\n");
    txn("run").exits(1).says("a quote joins several lines", "quote: none");
    tails("quote: none");
    assertThat(run().out().lines()).hasSize(2);
  }

  @Test
  void aTextDumpKeepsNullEmptyTextAndTheMarkerApart() throws IOException {
    write("in/a", "1\t\\N\n2\t\\\\N\n3\t\n4\t\"a\\tb\\\nc\\101\\x42\"\n\\N\t\\\\.\n\\.\n\n");
    reads(
        "delimiter: tab, header: false, quote: none, escape: '\\', nulls: ['\\N'], columns: {id:"
            + " int, s: text}");
    assertThat(run().out().lines())
        .containsExactly(
            "{\"id\":1,\"s\":null}",
            "{\"id\":2,\"s\":\"\\\\N\"}",
            "{\"id\":3,\"s\":\"\"}",
            "{\"id\":4,\"s\":\"\\\"a\\tb\\ncAB\\\"\"}",
            "{\"id\":null,\"s\":\"\\\\.\"}");
    txn("replay", "--txid", "1").exits(0);
  }

  @Test
  void aDumpWhoseQuotesWouldBeDroppedGetsAWarning() throws IOException {
    write("in/a", "id\ts\n1\t\"Heroes\"\n");
    reads("escape: '\\'");
    run().says("in/a:2: the quotes around a field are dropped", "quote: none");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          a,b,c/1,x,3,/2,y,4,/                     |
          a,b,c,/1,x,3/2,y,4/                      |
          sep=~/a~b~c/1~x~3/2~y~4/                 |
          "sep=;"/Title/a;b;c/1;x;3/2;y;4/         | skip: 2
          a,b,c/1,'x',3/'2',y,4/                   | quote: "'"
          a,b,c/1,"x",3/2,y,4/                     | escape: '"'
          `# it's "1, 2, 3/a,b,c/1,x,3/#/2,y,4/#,,/` | comment: '#'
          a,b,c/,,$/1,x,3/2,y,4/                   | skip_after_header: 1
          a,b,c/,,/1,x,3/2,y,4/                    | skip_after_header: 1
          """)
  void anExportGivesTheCleanRowsWholeAndAsItGrows(String lines, String settings)
      throws IOException {
    String text = lines.replace('/', '\n');
    write("in/a", text);
    reads(Objects.toString(settings, ""));
    txn("preview").exits(0).says(ABC.indent(2));

    tails("columns: {a: int, b: text, c: int}, " + Objects.toString(settings, ""));
    StringBuilder out = new StringBuilder();
    write("in/a", "");
    for (int from = 0; from < text.length(); from += 7) {
      append("in/a", text.substring(from, Math.min(text.length(), from + 7)));
      out.append(run().out());
    }
    assertThat(out).hasToString(ABC);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a,b,c\n1,x,3\n2,y,4\n3,Doe, Jo,\n", "a,b,c,\n1,x,3\n2,y,4\n3,Doe, Jo,5\n"})
  void aDelimiterInAValueIsNotTakenForATrailingOne(String text) throws IOException {
    write("in/a", text);
    reads("columns: {a: int, b: text, c: text}");
    txn("run").exits(1).says("in/a:4: the record has 4 fields");
  }

  @Test
  void aFooterOfAnyWidthIsLeftOutAndARecordInItsPlaceIsReported() throws IOException {
    write(
        "in/a",
        "item,note,price\n"
            + "x,,\"$1,234.50\"\n"
            + "y,z,(12.00)\n\n"
            + "Total,,99\n"
            + "\"Printed\" today\n"
            + "by Jo\n"
            + ",,\n");
    reads("skip_footer: 3, thousands: ',', currency: $");
    Ran ran = run();
    assertThat(ran.out().lines())
        .containsExactly(
            "{\"item\":\"x\",\"note\":null,\"price\":1234.50}",
            "{\"item\":\"y\",\"note\":\"z\",\"price\":-12.00}");
    assertThat(ran.err()).doesNotContain("skip_footer");

    write("in/b", "item,note,price\nx,,1.00\ny,,2.00\nTotal,,3\nby Jo\n");
    run().says("in/b:3: \"skip_footer\" leaves out this row");
  }

  @Test
  void aRecordInThePlaceOfTheUnitsIsReported() throws IOException {
    write("in/a", "a,b,c\nno.,,m2\n1,x,3\n2,y,4\n");
    reads("skip_after_header: 1");
    assertThat(run().says(ABC).err()).doesNotContain("skip_after_header");
    write("in/b", "a,b,c\n1,x,3\n2,y,4\n");
    run().says("in/b:2: \"skip_after_header\" leaves out this row");
  }

  @Test
  void tailRefusesAFooter() throws IOException {
    write("in/a", "a,b\n1,2\n");
    tails("skip_footer: 1");
    txn("run").exits(2).says("\"skip_footer\" cannot be used with a file that grows");
  }

  @Test
  void repeatedAndEmptyNamesGetNamesOfTheirOwn() throws IOException {
    write("in/a", "id,,flag,flag,flag_3,flag\n1,u,v,w,x,y\n");
    reads("");
    run()
        .says(
            "{\"id\":1,\"column2\":\"u\",\"flag\":\"v\",\"flag_2\":\"w\",\"flag_3\":\"x\",\"flag_4\":\"y\"}",
            "field 4 is called \"flag_2\"");
    write("in/b", "flag,flag\nv,w\n");
    reads("columns: {flag: text, flag_2: text}");
    assertThat(run().says("{\"flag\":\"v\",\"flag_2\":\"w\"}").err())
        .doesNotContain("more than once");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "quote: ab|or the word none",
        "delimiter: ';', escape: ';'|cannot also be",
        "skip_footer: -1|cannot be negative",
        "header: false, skip_after_header: 1|needs a header",
        "comment: ' '|ASCII characters"
      })
  void wrongSettingsAreRefused(String settings, String message) throws IOException {
    reads(settings);
    txn("check").exits(2).says(message);
  }
}
