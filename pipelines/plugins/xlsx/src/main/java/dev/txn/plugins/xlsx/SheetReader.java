package dev.txn.plugins.xlsx;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.poi.openxml4j.opc.PackagePart;
import org.apache.poi.ss.SpreadsheetVersion;
import org.apache.poi.ss.util.CellAddress;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of one sheet from its XML. POI's {@code XSSFSheetXMLHandler} is not exact enough:
 * it drops a formula that has no value, appends phonetic guides to a text, holds a text of any
 * length, and finds no cells in a strict workbook.
 */
final class SheetReader implements Closeable {
  private static final int SHEET_DATA_DEPTH = 2;

  /**
   * Many cells can refer to one long shared string, so the text of a sheet needs a limit of its
   * own.
   */
  private static final long FREE_CHARS = 1 << 30;

  private static final int MAX_CHARS_PER_XML_BYTE = 100;

  private final XmlPart xml;
  private final Workbook workbook;
  private final SharedStrings strings;
  private final int maxRowChars;
  private long charsLeft;
  private long number;

  SheetReader(
      WorkbookZip zip, PackagePart part, Workbook workbook, SharedStrings strings, int maxRowChars)
      throws IOException {
    this.xml = zip.read(part);
    this.workbook = workbook;
    this.strings = strings;
    this.maxRowChars = maxRowChars;
    this.charsLeft = FREE_CHARS + MAX_CHARS_PER_XML_BYTE * part.getSize();
    xml.nextChild(1, "sheetData");
  }

  /** The next row that has a value, or null at the end. */
  @Nullable SheetRow next() throws IOException {
    while (xml.nextChild(SHEET_DATA_DEPTH, "row")) {
      long previous = number;
      number = xml.attribute("r").isEmpty() ? number + 1 : wholeNumber(xml.attribute("r"));
      if (number <= previous) {
        throw xml.malformed("has row " + number + " after row " + previous);
      }
      SheetRow row = readRow();
      if (!row.cells().isEmpty()) {
        return row;
      }
    }
    xml.finish();
    return null;
  }

  @Override
  public void close() throws IOException {
    xml.close();
  }

  private SheetRow readRow() throws IOException {
    List<Cell> cells = new ArrayList<>();
    long chars = 0;
    int column = -1;
    while (xml.nextChild(SHEET_DATA_DEPTH + 1, "c")) {
      column = columnAfter(column);
      Cell cell = chars > maxRowChars ? Cell.EMPTY : readCell();
      chars += cell.text().length();
      if (cell.kind() != Cell.Kind.EMPTY) {
        while (cells.size() < column) {
          cells.add(Cell.EMPTY);
        }
        cells.add(cell);
      }
    }
    charsLeft -= chars;
    if (charsLeft < 0) {
      throw xml.tooLarge(
          "repeats shared strings to more than " + MAX_CHARS_PER_XML_BYTE + " times its size");
    }
    // Formulas that give "" often fill the rows below a table.
    return new SheetRow(number, cells.stream().allMatch(Cell::isEmpty) ? List.of() : cells, chars);
  }

  private int columnAfter(int previous) throws IOException {
    String name = xml.attribute("r");
    int column;
    try {
      column = name.isEmpty() ? previous + 1 : new CellAddress(name).getColumn();
    } catch (IllegalArgumentException e) {
      column = -1;
    }
    if (column <= previous || column >= SpreadsheetVersion.EXCEL2007.getMaxColumns()) {
      throw xml.malformed("has a cell out of place in row " + number);
    }
    return column;
  }

  private Cell readCell() throws IOException {
    String type = xml.attribute("t");
    String style = xml.attribute("s");
    boolean hasFormula = false;
    String stored = null;
    for (int cell = xml.depth(); xml.nextChild(cell); ) {
      switch (xml.name()) {
        case "f" -> hasFormula = true;
        case "v" -> stored = xml.text();
        case "is" -> stored = xml.richText();
        default -> {}
      }
    }
    boolean isText = type.equals("str") || type.equals("inlineStr");
    if (stored == null || (stored.isBlank() && !isText)) {
      return hasFormula ? uncalculated("has a formula with no stored value") : Cell.EMPTY;
    } else if (hasFormula && workbook.needsCalculation() && stored.equals("0")) {
      // Some libraries store 0 for every formula, and leave the calculation to Excel.
      return uncalculated("has a formula that was never calculated, with 0 in place of its value");
    }
    return isText ? Cell.text(stored) : valueOf(type, style, stored.strip());
  }

  private Cell valueOf(String type, String style, String stored) throws IOException {
    return switch (type) {
      case "s" -> {
        String text = strings.get(wholeNumber(stored));
        if (text == null) {
          throw xml.malformed("refers in row " + number + " to a shared string that is missing");
        }
        yield Cell.text(text);
      }
      case "b" ->
          switch (stored) {
            case "1", "true" -> Cell.typed("true");
            case "0", "false" -> Cell.typed("false");
            default -> Cell.bad(stored, "is marked as a boolean, and is none");
          };
      case "e" -> Cell.typed(stored);
      case "d" -> formatOf(style).readIso(stored);
      case "", "n" -> formatOf(style).read(stored, workbook.countsFrom1904());
      default -> throw xml.malformed("has a cell of an unknown type in row " + number);
    };
  }

  private CellFormat formatOf(String style) throws IOException {
    CellFormat format = workbook.formatOf(style.isEmpty() ? 0 : wholeNumber(style));
    if (format == null) {
      throw xml.malformed("refers in row " + number + " to a style that is missing");
    }
    return format;
  }

  private static Cell uncalculated(String defect) {
    return Cell.bad("=", defect + "; calculate the workbook in a spreadsheet program, and save it");
  }

  private int wholeNumber(String text) throws IOException {
    int value;
    try {
      value = Integer.parseInt(text);
    } catch (NumberFormatException e) {
      value = -1;
    }
    if (value < 0) {
      throw xml.malformed(
          "has a wrong number for a row, a style or a shared string, near row " + number);
    }
    return value;
  }
}
