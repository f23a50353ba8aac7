package dev.txn.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.function.Consumer;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Excel workbooks through the command. */
class WorkbookTest extends InFolder {
  private static final Object[][] TABLE = {{"id", "name"}, {1, "x"}, {2, "y"}};
  private static final String ROWS = "{\"id\":1,\"name\":\"x\"}\n{\"id\":2,\"name\":\"y\"}\n";

  private void reads(String settings, String more) throws IOException {
    pipeline(IDS.replace("type: jsonl, columns: {id: bigint}", "type: xlsx, " + settings) + more);
  }

  @Test
  void typesAreGuessedFromCellsAndTheirFormats() throws IOException {
    LocalDateTime noon = LocalDateTime.of(2024, 3, 1, 12, 0);
    write(
        "in/a.xlsx",
        workbook(
            book -> {
              Worksheet sheet =
                  fill(
                      book.newWorksheet("s"),
                      2,
                      1,
                      new Object[][] {
                        {"Sales"},
                        {},
                        {"id", "price", "share", "day", "at", "paid", "zip", "mixed", "id"},
                        {1, 0.1 + 0.2, 1.0 / 3, noon.toLocalDate(), noon, true, 8123, 1.5, "007"},
                        {2, 20, 2, null, noon.withHour(0), false, 10115, "n/a"}
                      });
              sheet.range(5, 2, 6, 3).style().format("#,##0.00").set();
              sheet.range(5, 4, 6, 4).style().format("dd.mm.yyyy").set();
              sheet.range(5, 5, 6, 5).style().format("dd.mm.yyyy hh:mm").set();
              sheet.range(5, 7, 6, 7).style().format("00000").set();
            }));
    // The decimal mark is for text, and must not touch numbers or dates.
    reads("origin: true, decimal: ','", TO_OUT);

    run();

    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"price\":0.30,\"share\":0.333333333333333,\"day\":\"2024-03-01\",\"at\":\"2024-03-01T12:00:00\",\"paid\":true,\"zip\":\"08123\",\"mixed\":\"1.5\",\"id_2\":\"007\",\"_file\":\"in/a.xlsx\",\"_line\":6}",
            "{\"id\":2,\"price\":20.00,\"share\":2.0,\"day\":null,\"at\":\"2024-03-01T00:00:00\",\"paid\":false,\"zip\":\"10115\",\"mixed\":\"n/a\",\"id_2\":null,\"_file\":\"in/a.xlsx\",\"_line\":7}");
    assertThat(query("select distinct typeof(day) from batch(1)")).containsExactly("DATE");
  }

  @Test
  void theSheetIsTheOnlyOneWithRowsOrMustBeNamed() throws IOException {
    write(
        "in/a.xlsx",
        workbook(
            book -> {
              book.newWorksheet("Empty").style(0, 0).bold().set();
              fill(book.newWorksheet("Data"), 0, 0, TABLE);
            }));
    reads("", "");
    assertThat(run().out()).isEqualTo(ROWS);

    write(
        "in/b.xlsx",
        workbook(
            book -> {
              book.newWorksheet("Notes").value(0, 0, "hello");
              fill(book.newWorksheet("Data"), 0, 0, TABLE);
            }));
    txn("run")
        .exits(1)
        .says("in/b.xlsx has several sheets with rows: \"Notes\", \"Data\"", "set \"sheet\"");
    reads("sheet: Dta", "");
    txn("run").exits(1).says("has no sheet \"Dta\"; it has: \"Notes\", \"Data\"");
    reads("sheet: data", "");
    assertThat(run().out()).isEqualTo(ROWS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "skip_after_header: 1",
        "skip_after_header: 1, skip: 1, columns: {id: int, name: text}",
        "header: false, skip: 3, columns: {id: int, name: text}"
      })
  void titlesUnitsCommentsAndTotalsAreLeftOut(String settings) throws IOException {
    write(
        "in/a.xlsx",
        workbookOf(
            new Object[][] {
              {"Title"},
              TABLE[0],
              {null, "text"},
              TABLE[1],
              {"# checked", 1, 2},
              TABLE[2],
              {},
              {"Total", 3}
            }));
    reads("comment: '#', skip_footer: 1, " + settings, "");

    assertThat(run().out()).isEqualTo(ROWS);
  }

  @Test
  void aValueBesideTheTableGetsAColumnByItsPosition() throws IOException {
    write(
        "in/a.xlsx",
        workbookOf(new Object[][] {TABLE[0], TABLE[1], TABLE[1], {2, "y", null, "check"}}));
    reads("", "");

    run().says("{\"id\":2,\"name\":\"y\",\"column4\":\"check\"}");
  }

  @Test
  void badRowsAreRejectedAndKeptInputReplaysThem() throws IOException {
    write(
        "in/a.xlsx",
        workbook(
            book -> {
              Worksheet sheet =
                  fill(
                      book.newWorksheet("s"),
                      0,
                      0,
                      new Object[][] {
                        {"ID", "Day"}, {1, LocalDate.of(2024, 3, 1)}, {2.5}, {}, {"NA"}
                      });
              sheet.style(1, 1).format("d-mmm").set();
              sheet.formula(3, 0, "A2+1");
            }));
    String rest = "on_bad_record: reject\nkeep: {input: 1d}\n" + TO_OUT;
    reads("nulls: [NA], columns: {id: int, day: timestamp}", rest);

    run().says("2 rejected");
    txn("inspect", "--txid", "1")
        .says(
            "in/a.xlsx:3",
            "is not a whole number",
            "in/a.xlsx:4: cell A4 has a formula with no stored value");
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"day\":\"2024-03-01T00:00:00\"}", "{\"id\":null,\"day\":null}");
    txn("verify").exits(0);
    txn("trace", "--where", "id = 1").exits(0).says("1,in/a.xlsx,2,1,");

    Files.delete(folder.resolve("in/a.xlsx"));
    reads("nulls: [NA], columns: {id: double, day: timestamp}", rest);
    txn("replay", "--txid", "1", "--yes").exits(0);
    assertThat(linesIn("out")).hasSize(3);
  }

  @Test
  void aWorkbookThatIsCutShortIsReadOnceItIsWhole() throws IOException {
    byte[] whole = workbookOf(TABLE);
    write("in/a.xlsx", Arrays.copyOf(whole, whole.length - 30));
    reads("", "");
    txn("run").exits(3).says("in/a.xlsx is cut short");

    write("in/a.xlsx", whole);
    assertThat(run().out()).isEqualTo(ROWS);
  }

  @Test
  void aFileThatIsNoWorkbookIsLeftOutAndTheOthersAreLoaded() throws IOException {
    write("in/a.csv", "id,name\n3,z\n");
    write("in/b.xlsx", workbookOf(TABLE));
    reads("", TO_OUT);
    txn("run").exits(3).says("in/a.csv is not an .xlsx workbook", "a pipeline of its own");
    assertThat(idsIn("out")).containsExactly(1L, 2L);

    Files.delete(folder.resolve("in/a.csv"));
    run().says("nothing new");
  }

  @Test
  void anEmptyFileTakesAWorkbooksRowsOut() throws IOException {
    write("in/a.xlsx", workbookOf(TABLE));
    reads("", TO_OUT);
    run();
    write("in/a.xlsx", "");
    txn("verify").exits(3).says("txn replay --txid 1 --refetch");
    txn("replay", "--txid", "1", "--refetch", "--yes").exits(0);
    assertThat(idsIn("out")).isEmpty();
  }

  @Test
  void aRecordThatWasTakenForTheFooterArrivesOnceTheFileHasOne() throws IOException {
    write("in/a.xlsx", workbookOf(TABLE));
    reads("skip_footer: 1", TO_OUT);
    run().says("in/a.xlsx:3", "add a footer", "--refetch");
    write("in/a.xlsx", workbookOf(new Object[][] {TABLE[0], TABLE[1], TABLE[2], {"Total"}}));
    txn("replay", "--txid", "1", "--refetch", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aWorkbookCanBeALookup() throws IOException {
    write("names.xlsx", workbookOf(TABLE));
    ids("in/a", 2);
    pipeline(
        IDS
            + "lookups: {names: {type: xlsx, path: names.xlsx}}\n"
            + "outputs: {o: {type: stdout, sql: from batch join names using (id)}}\n");

    assertThat(run().out()).isEqualTo("{\"id\":2,\"name\":\"y\"}\n");
  }

  @Test
  void tailRefusesAWorkbook() throws IOException {
    write("a.xlsx", workbookOf(TABLE));
    pipeline("name: p\ncoordinator: {type: tail, path: a.xlsx}\nemitter: {type: xlsx}\n");

    txn("run").exits(2).says("a workbook cannot be read while it grows");
  }

  private static byte[] workbookOf(Object[][] rows) throws IOException {
    return workbook(book -> fill(book.newWorksheet("s"), 0, 0, rows));
  }

  private static byte[] workbook(Consumer<Workbook> content) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (Workbook book = new Workbook(file, "test", null)) {
      content.accept(book);
    }
    return file.toByteArray();
  }

  private static Worksheet fill(Worksheet sheet, int top, int left, Object[][] rows) {
    for (int row = 0; row < rows.length; row++) {
      for (int column = 0; column < rows[row].length; column++) {
        Object value = rows[row][column];
        if (value instanceof Number number) {
          sheet.value(top + row, left + column, number);
        } else if (value instanceof Boolean truth) {
          sheet.value(top + row, left + column, truth);
        } else if (value instanceof LocalDate date) {
          sheet.value(top + row, left + column, date);
        } else if (value instanceof LocalDateTime time) {
          sheet.value(top + row, left + column, time);
        } else if (value instanceof String text) {
          sheet.value(top + row, left + column, text);
        }
      }
    }
    return sheet;
  }

  @Test
  void cellsFillTheDeclaredTypes() throws IOException {
    write(
        "in/a.xlsx",
        workbook(
            book -> {
              Worksheet sheet =
                  fill(
                      book.newWorksheet("s"),
                      0,
                      0,
                      new Object[][] {
                        {"t", "ns", "f", "b", "l"},
                        {0.75, LocalDate.of(2024, 3, 1), 0.1, "00ff", "[1, 2]"}
                      });
              sheet.style(1, 0).format("hh:mm").set();
              sheet.style(1, 1).format("dd.mm.yyyy").set();
            }));
    reads(
        "columns: {t: {type: time, format: '%H.%M'}, ns: timestamp_ns, f: float, b: {type: blob,"
            + " format: hex}, l: 'int2[]'}",
        "");
    assertThat(run().out())
        .isEqualTo(
            "{\"t\":\"18:00:00\",\"ns\":\"2024-03-01T00:00:00\",\"f\":0.1,\"b\":\"\\\\x00\\\\xFF\",\"l\":[1,2]}\n");
  }

  private void month(String file, String sheet, String other) throws IOException {
    write(
        file,
        workbook(
            book -> {
              book.newWorksheet(other).value(0, 0, "hello");
              fill(book.newWorksheet(sheet), 0, 0, TABLE);
            }));
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "'sales *'", "'!notes'"})
  void aSheetWhoseNameVariesIsChosenByItsPositionOrAGlob(String sheet) throws IOException {
    month("in/a.xlsx", "Sales Jan", "Notes");
    month("in/b.xlsx", "Sales Feb", "Notes");
    reads("sheet: 3", "");
    txn("run").exits(1).says("has no sheet \"3\"", "a position");
    reads("sheet: '*s*'", "");
    txn("run").exits(1).says("has several sheets with rows");
    reads("sheet: " + sheet, "");
    assertThat(run().out()).isEqualTo(ROWS + ROWS);
  }

  @Test
  void aSheetsNameComesBeforeAPosition() throws IOException {
    month("in/a.xlsx", "1", "Notes");
    reads("sheet: 1", "");
    assertThat(run().out()).isEqualTo(ROWS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Notes", "Remarks"})
  void initChoosesASheetThatEveryWorkbookHas(String other) throws Exception {
    month("in/a.xlsx", "Jan", "Notes");
    month("in/b.xlsx", "Feb", other);
    shell("touch -d 2020-01-01 in/*");
    txn("init", "in").exits(0);
    assertThat(folder.resolve("pipeline.yaml"))
        .content()
        .contains(other.equals("Notes") ? "sheet: \"!Notes\"" : "sheet: \"2\"");
    run().says("4 records");
  }

  @Test
  void theHintForAMissingColumnNamesSettingsOfWorkbooks() throws IOException {
    write("in/a.xlsx", workbookOf(TABLE));
    reads("columns: {id: int, price: int}", "");
    txn("run").exits(1).says("set \"skip\", \"sheet\" or");
  }
}
