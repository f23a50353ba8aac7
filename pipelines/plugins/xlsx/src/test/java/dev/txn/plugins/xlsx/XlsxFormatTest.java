package dev.txn.plugins.xlsx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.api.TxnException;
import dev.txn.api.source.DamagedInput;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cells as ECMA-376 allows them to be written, and workbooks that must be refused. */
class XlsxFormatTest {
  private static final String RELATIONSHIPS =
      "<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/relationships'>";
  private static final String NAMESPACES =
      " xmlns='http://schemas.openxmlformats.org/spreadsheetml/2006/main'"
          + " xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'";
  private static final String ONE_CELL = "<row><c><v>1</v></c></row>";

  private final Random random = new Random(16);
  private final Map<String, String> parts = new LinkedHashMap<>();

  XlsxFormatTest() {
    parts.put(
        "[Content_Types].xml",
        "<Types xmlns='http://schemas.openxmlformats.org/package/2006/content-types'><Default"
            + " Extension='xml' ContentType='application/xml'/><Default Extension='bin'"
            + " ContentType='application/octet-stream'/><Default Extension='rels'"
            + " ContentType='application/vnd.openxmlformats-package.relationships+xml'/></Types>");
    parts.put(
        "_rels/.rels",
        RELATIONSHIPS
            + "<Relationship Id='a' Type='x/officeDocument'"
            + " Target='/xl/workbook.xml'/></Relationships>");
    parts.put(
        "xl/_rels/workbook.xml.rels",
        RELATIONSHIPS
            + "<Relationship Id='a' Type='x/worksheet'"
            + " Target='../xl/sheet.xml'/><Relationship Id='b' Type='x/styles'"
            + " Target='styles.xml'/><Relationship Id='c' Type='x/sharedStrings'"
            + " Target='strings.xml'/></Relationships>");
    parts.put(
        "xl/strings.xml",
        "\uFEFF<sst><si><r><rPr><b/></rPr><t>ri</t></r><r><t xml:space='preserve'>ch"
            + " </t></r><rPh><t>sound</t></rPh></si></sst>");
    properties("");
    format("General");
    sheet(ONE_CELL);
  }

  @Test
  void randomCellsAgreeWithFastexcelsReader() throws IOException {
    List<String> pieces = List.of("a", " ", "é", "😀", "<", "&", "\n", "\"", "x".repeat(400));
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (Workbook workbook = new Workbook(file, "test", null)) {
      workbook.setCompressionLevel(1);
      Worksheet sheet = workbook.newWorksheet("s");
      // These texts are more than stays in memory, and later rows refer back to earlier ones.
      for (int row = 0; row < 8000; row++) {
        String text =
            random.ints(3, 0, pieces.size()).mapToObj(pieces::get).collect(joining())
                + row
                + "y".repeat(700);
        sheet.value(row, 0, row % 5 == 4 ? (String) sheet.value(random.nextInt(row), 0) : text);
        sheet.value(
            row,
            1,
            BigDecimal.valueOf(random.nextLong() % 1_000_000_000_000_000L, random.nextInt(20)));
        sheet.value(
            row,
            2,
            LocalDateTime.of(1901, 1, 1, 0, 0).plusSeconds(random.nextLong(6_000_000_000L)));
        sheet.value(row, 3, random.nextBoolean());
      }
      sheet.range(0, 2, 7999, 2).style().format("yyyy-mm-dd hh:mm:ss").set();
    }

    RecordedCells ours = read(file.toByteArray(), "a", "b", "c", "d");

    try (ReadableWorkbook theirs =
        new ReadableWorkbook(new ByteArrayInputStream(file.toByteArray()))) {
      assertThat(ours.rows).hasSize(8000);
      for (Row row : theirs.getFirstSheet().read()) {
        List<String> cells = ours.rows.get(row.getRowNum() - 1);
        assertThat(cells.get(0)).isEqualTo(row.getCell(0).asString());
        assertThat(new BigDecimal(cells.get(1))).isEqualByComparingTo(row.getCell(1).asNumber());
        assertThat(LocalDateTime.parse(cells.get(2))).isEqualTo(row.getCell(2).asDate());
        assertThat(cells.get(3)).isEqualTo(row.getCell(3).asBoolean().toString());
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          General                     | 0.30000000000000004   | 0.3
          General                     | 7.0000000000000007E-2 | 0.07
          General                     | 1E+20                 | 100000000000000000000
          General                     | 1.5E+300              | 1.5E+300
          General                     | 1234567890123456789   | 1234567890123456789
          General                     | -0                    | 0
          0.00                        | 1.239                 | 1.239
          0%                          | 0.15                  | 0.15
          00000                       | 8123                  | 08123
          0.0 "days"                  | 3                     | 3
          [Red]#,##0 [$USD]           | 3                     | 3
          "Day "General               | 3                     | 3
          yyyy\\-mm\\-dd              | 45352                 | 2024-03-01
          [$-409]mmmm                 | 45352                 | 2024-03-01
          d/m/yy;@                    | 45352.5               | 2024-03-01T12:00:00
          d/m/yy h:mm                 | 45352                 | 2024-03-01T00:00:00
          d/m/yy h:mm                 | 45352.999999999993    | 2024-03-02T00:00:00
          d/m/yy h:mm:ss.000          | 45352.41666809028     | 2024-03-01T10:00:00.123
          d/m/yy                      | 1                     | 1900-01-01
          d/m/yy                      | 59                    | 1900-02-28
          d/m/yy                      | 61                    | 1900-03-01
          h:mm AM/PM                  | 0.75                  | 18:00:00
          [h]:mm                      | 1.5                   | 36:00:00
          d "de" mmmm "de" yyyy       | 45352                 | 2024-03-01
          23                          | 45352                 | 45352
          31                          | 45352                 | 2024-03-01
          46                          | 1.5                   | 36:00:00
          47                          | 0.5                   | 12:00:00
          57                          | 45352                 | 2024-03-01
          14                          | 45352                 | 2024-03-01
          22                          | 45352.25              | 2024-03-01T06:00:00
          """)
  void aNumberIsReadByItsFormat(String code, String stored, String expected) throws IOException {
    format(code);
    sheet("<row><c s='1'><v>" + stored + "</v></c></row>");

    assertThat(read(zip(), "a").rows).containsExactly(List.of(expected));
  }

  @Test
  void aStrictWorkbookIsRead() throws IOException {
    format("14");
    sheet("<row><c s='1'><v>45352</v></c></row>");
    parts.replaceAll(
        (name, xml) ->
            xml.replace(
                NAMESPACES,
                " xmlns='http://purl.oclc.org/ooxml/spreadsheetml/main'"
                    + " xmlns:r='http://purl.oclc.org/ooxml/officeDocument/relationships'"));

    assertThat(read(zip(), "a").rows).containsExactly(List.of("2024-03-01"));
  }

  @Test
  void theLinksOfASheetAreNotParsed() throws IOException {
    parts.put("xl/worksheets/other.xml", "");
    parts.put("xl/worksheets/_rels/other.xml.rels", "no XML");

    assertThat(read(zip(), "a").rows).containsExactly(List.of("1"));
  }

  @Test
  void stylesWithEntitiesOrPastTheLimitAreRefused() {
    parts.compute("xl/styles.xml", (name, xml) -> "<!DOCTYPE styleSheet [<!ENTITY a 'aa'>]>" + xml);
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining("DOCTYPE");
    parts.put("xl/styles.xml", " ".repeat(32 << 20));
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining("of styles and other XML");
  }

  @Test
  void daysMayCountFrom1904() throws IOException {
    properties("<workbookPr date1904='true'/>");
    format("14");
    sheet("<row><c s='1'><v>0</v></c><c s='1'><v>43890</v></c></row>");

    assertThat(read(zip(), "a", "b").rows).containsExactly(List.of("1904-01-01", "2024-03-01"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          <c t='s'><v>0</v></c>                                   | `rich `
          <c t='inlineStr'><is><t>a<![CDATA[<]]>&amp;</t></is></c> | a<&
          <c t='inlineStr'><is><t>_x0041__x005F_x0041_</t></is></c> | A_x0041_
          <c t='str'><f>A</f><v>_xD83D__xDE00__xD83D_</v></c>      | 😀_xD83D_
          <c><f t='shared' si='0'/><v>0</v></c>                   | 0
          <c t='e'><f>1/0</f><v>#DIV/0!</v></c>                   | #DIV/0!
          <c t='d' s='1'><v>2024-03-01T00:00:00.000Z</v></c>      | 2024-03-01
          <c t='d'><v>2024-03-01T10:00:10.500</v></c>             | 2024-03-01T10:00:10.5
          """)
  void eachKindOfCellGivesItsValue(String cell, String expected) throws IOException {
    format("14");
    sheet("<row r='3'><c s='1'/></row><row r='7'>" + cell + "</row>");

    RecordedCells read = read(zip(), "a");

    assertThat(read.rows).containsExactly(List.of(expected));
    assertThat(read.lines).containsExactly(7L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          <c><f>1+1</f></c>            | cell A1 has a formula with no stored value
          <c><f>1+1</f><v/></c>        | cell A1 has a formula with no stored value
          <c><f>1+1</f><v>0</v></c>    | never calculated
          <c s='1'><v>60</v></c>       | is no day of the calendar
          <c s='1'><v>0</v></c>        | is no day of the calendar
          <c s='1'><v>-1</v></c>       | is no day of the calendar
          <c s='1'><v>2958466</v></c>  | is no day of the calendar
          <c><v>1E999999999</v></c>    | is marked as a number
          <c t='str'><v>LONG</v></c>   | max_record
          """)
  void aCellWithoutAUsableValueCostsOnlyItsRow(String cell, String reason) throws IOException {
    properties("<calcPr fullCalcOnLoad='1'/>");
    format("14");
    sheet("<row>" + cell.replace("LONG", "x".repeat(100_000)) + "</row>" + ONE_CELL);

    RecordedCells read = read(zip(), "a");

    assertThat(read.rejects).singleElement().asString().contains(reason);
    assertThat(read.rows).containsExactly(List.of("1"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          <row><c t='s'><v>1</v></c></row>            | shared string that is missing
          <row><c s='9'><v>1</v></c></row>            | style that is missing
          <row><c r='B1'/><c r='A1'/></row>           | out of place
          <row><c r='XFE1'/></row>                    | out of place
          <row r='2'/><row r='2'/>                    | row 2 after row 2
          <row><c><v>&x;</v></c></row>                | not well-formed
          """)
  void aMalformedSheetFailsTheInput(String rows, String message) {
    sheet(rows);

    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining(message);
  }

  @Test
  void entitiesAndUnboundedXmlAreRefused() {
    sheet("<a>".repeat(200));
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining("nests elements");
    sheet("<row a='" + "x".repeat(5 << 20) + "'/>");
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining("has a tag of more than");
    parts.put(
        "xl/strings.xml",
        "<!DOCTYPE sst [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]><sst><si><t>&b;</t></si></sst>");
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining("XML entities");
  }

  @Test
  void aPartIsNeverUnpackedPastTheLimitOrItsDeclaredSize() throws IOException {
    byte[] file = zip();
    int sizeInDirectory = new String(file, ISO_8859_1).lastIndexOf("xl/sheet.xml") - 22;
    ByteBuffer fields = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);

    fields.putInt(sizeInDirectory, 1 << 30);
    assertThatThrownBy(() -> read(file, "a")).hasMessageContaining("more than 200 times its size");
    fields.putInt(sizeInDirectory, 10);
    assertThatThrownBy(() -> read(file, "a")).isInstanceOf(DamagedInput.class);
  }

  @Test
  void aCutOrChangedFileNeverGivesOtherRows() throws IOException {
    byte[] file = zip();
    for (int at = 0; at < file.length; at += 1 + random.nextInt(3)) {
      byte[] cut = Arrays.copyOf(file, Math.max(1, at));
      assertThatThrownBy(() -> read(cut, "a")).isInstanceOf(DamagedInput.class);
      byte[] changed = file.clone();
      changed[at] ^= (byte) (1 << random.nextInt(8));
      try {
        assertThat(read(changed, "a").rows).as("byte %d", at).containsExactly(List.of("1"));
      } catch (TxnException e) {
        assertThat(e.getMessage()).startsWith("input");
      }
    }
  }

  @Test
  void otherKindsOfFileAreNamed() {
    byte[] compound = Arrays.copyOf(HexFormat.of().parseHex("d0cf11e0a1b11ae1"), 2048);
    assertThatThrownBy(() -> read(compound, "a")).hasMessageContaining("old format .xls");
    ByteBuffer.wrap(compound).put(1152, "EncryptedPackage".getBytes(UTF_16LE));
    assertThatThrownBy(() -> read(compound, "a")).hasMessageContaining("encrypted workbook");
    assertThatThrownBy(() -> read("a,b\n".getBytes(UTF_8), "a"))
        .hasMessageContaining("is not an .xlsx");
    parts.put("xl/workbook.bin", "");
    parts.compute("_rels/.rels", (name, xml) -> xml.replace("workbook.xml", "workbook.bin"));
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining(".xlsb");
    parts.remove("_rels/.rels");
    assertThatThrownBy(() -> read(zip(), "a")).hasMessageContaining("is a zip, but not");
  }

  private void properties(String xml) {
    parts.put(
        "xl/workbook.xml",
        "<workbook"
            + NAMESPACES
            + ">"
            + xml
            + "<sheets><sheet name='s' r:id='a'/></sheets></workbook>");
  }

  /** Gives style 1 this format code, or the built-in format of this number. */
  private void format(String code) {
    parts.put(
        "xl/styles.xml",
        "<styleSheet%s><numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts><cellXfs><xf/><xf numFmtId='%s'/></cellXfs></styleSheet>"
            .formatted(NAMESPACES, code, code.matches("[1-9]\\d") ? code : "164"));
  }

  private void sheet(String rows) {
    parts.put("xl/sheet.xml", "<worksheet><sheetData>" + rows + "</sheetData></worksheet>");
  }

  private byte[] zip() throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(file)) {
      for (Map.Entry<String, String> part : parts.entrySet()) {
        zip.putNextEntry(new ZipEntry(part.getKey()));
        zip.write(part.getValue().getBytes(UTF_8));
      }
    }
    return file.toByteArray();
  }

  private static RecordedCells read(byte[] file, String... columns) throws IOException {
    RecordedCells rows = new RecordedCells(columns);
    new XlsxFormat()
        .create(new XlsxFormat.Settings(null, false, null, 0, 0, null))
        .decode(new ByteArrayInputStream(file), rows);
    return rows;
  }
}
