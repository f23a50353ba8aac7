package dev.txn.plugins.formats.xlsx;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The list of a workbook's sheets, and what their cells depend on: number formats, shared strings
 * and the date system.
 */
final class Workbook {
  private static final String ROOT_RELATIONSHIPS = "_rels/.rels";

  /** The limit for each part whose content stays in memory. */
  private static final int MAX_HELD_PART_BYTES = 64 << 20;

  private static final int MAX_SHEETS_SHOWN = 20;

  private final WorkbookZip zip;
  private final String source;
  private final List<Relationship> related;
  private final Map<String, String> partBySheet = new LinkedHashMap<>();
  private final List<CellFormat> formatByStyle = new ArrayList<>();
  private boolean countsFrom1904;
  private boolean needsCalculation;

  private record Relationship(String id, String type, String part) {}

  Workbook(WorkbookZip zip, String source) throws IOException {
    this.zip = zip;
    this.source = source;
    String main =
        partOfType(
                zip.has(ROOT_RELATIONSHIPS) ? relationships(ROOT_RELATIONSHIPS, "") : List.of(),
                "officeDocument")
            .orElseThrow(this::noWorkbook);
    if (main.endsWith(".bin")) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          source + " is in the binary format .xlsb, which txn does not read",
          WorkbookZip.SAVE_AS_XLSX);
    }
    String folder = main.substring(0, main.lastIndexOf('/') + 1);
    this.related =
        relationships(folder + "_rels/" + main.substring(folder.length()) + ".rels", folder);
    readSheetList(main);
    Optional<String> styles = partOfType(related, "styles");
    if (styles.isPresent()) {
      readStyles(styles.get());
    }
  }

  boolean countsFrom1904() {
    return countsFrom1904;
  }

  /** Whether the writer has asked for all formulas to be calculated when the workbook is opened. */
  boolean needsCalculation() {
    return needsCalculation;
  }

  /** The number format of a cell's style, or null if there is no such style. */
  @Nullable CellFormat formatOf(int style) {
    if (style < formatByStyle.size()) {
      return formatByStyle.get(style);
    }
    return style == 0 ? CellFormat.GENERAL : null;
  }

  void loadInto(SharedStrings strings) throws IOException {
    Optional<String> name = partOfType(related, "sharedStrings").filter(zip::has);
    if (name.isPresent()) {
      try (XmlPart part = zip.read(name.get())) {
        strings.load(part);
      }
    }
  }

  /** The part that holds the sheet of this name. As in Excel, case does not matter. */
  String partOfSheet(String name) {
    return partBySheet.entrySet().stream()
        .filter(sheet -> sheet.getKey().equalsIgnoreCase(name))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.MALFORMED_INPUT,
                    source
                        + " has no sheet \""
                        + name
                        + "\"; it has: "
                        + quoted(partBySheet.keySet()),
                    "set \"sheet\" to one of them"));
  }

  /** The part that holds the only sheet with rows, or none if all are empty. */
  Optional<String> partOfOnlySheet(SharedStrings strings, int maxRowChars) throws IOException {
    Set<String> partsWithRows = new HashSet<>();
    for (String part : new LinkedHashSet<>(partBySheet.values())) {
      try (SheetReader sheet = new SheetReader(zip, part, this, strings, maxRowChars)) {
        if (sheet.next() != null) {
          partsWithRows.add(part);
        }
      }
    }
    if (partsWithRows.size() > 1) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          source
              + " has several sheets with rows: "
              + quoted(
                  partBySheet.keySet().stream()
                      .filter(name -> partsWithRows.contains(partBySheet.get(name)))
                      .toList()),
          "set \"sheet\" to one of them");
    }
    return partsWithRows.stream().findFirst();
  }

  private void readSheetList(String main) throws IOException {
    Map<String, String> partById = new HashMap<>();
    related.forEach(each -> partById.put(each.id(), each.part()));
    try (XmlPart part = readHeldPart(main)) {
      if (!part.name().equals("workbook")) {
        throw noWorkbook();
      }
      while (part.nextChild(1)) {
        String name = part.name();
        countsFrom1904 |= name.equals("workbookPr") && part.isSet("date1904");
        needsCalculation |= name.equals("calcPr") && part.isSet("fullCalcOnLoad");
        while (name.equals("sheets") && part.nextChild(2, "sheet")) {
          String sheet = partById.get(part.attribute("id"));
          if (sheet != null) {
            partBySheet.put(part.attribute("name"), sheet);
          } else if (!part.attribute("id").isEmpty()) {
            // Only the remains of an old macro module have no id.
            throw part.malformed("has a sheet without a part");
          }
        }
      }
      part.finish();
    }
  }

  private void readStyles(String name) throws IOException {
    Map<String, CellFormat> formatById = new HashMap<>();
    List<String> idByStyle = new ArrayList<>();
    try (XmlPart part = readHeldPart(name)) {
      while (part.nextChild(1)) {
        String list = part.name();
        while (list.equals("numFmts") && part.nextChild(2, "numFmt")) {
          formatById.put(
              part.attribute("numFmtId"), CellFormat.parse(part.attribute("formatCode")));
        }
        while (list.equals("cellXfs") && part.nextChild(2, "xf")) {
          idByStyle.add(part.attribute("numFmtId"));
        }
      }
      part.finish();
    }
    idByStyle.forEach(id -> formatByStyle.add(formatById.computeIfAbsent(id, CellFormat::builtIn)));
  }

  private List<Relationship> relationships(String name, String folder) throws IOException {
    List<Relationship> found = new ArrayList<>();
    try (XmlPart part = readHeldPart(name)) {
      while (part.nextChild(1, "Relationship")) {
        found.add(
            new Relationship(
                part.attribute("Id"),
                part.attribute("Type"),
                resolve(folder, part.attribute("Target"))));
      }
      part.finish();
    }
    return found;
  }

  private XmlPart readHeldPart(String name) throws IOException {
    if (zip.sizeOf(name) > MAX_HELD_PART_BYTES) {
      throw new TxnException(
          ErrorCode.LIMIT_EXCEEDED,
          source + ": " + name + " is larger than " + new ByteSize(MAX_HELD_PART_BYTES),
          WorkbookZip.SAVE_AS_CSV);
    }
    return zip.read(name);
  }

  private TxnException noWorkbook() {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT,
        source + " is a zip, but not an .xlsx workbook",
        "if it is another kind of spreadsheet, such as .ods, " + WorkbookZip.SAVE_AS_XLSX);
  }

  private static String resolve(String folder, String target) {
    Deque<String> path = new ArrayDeque<>();
    for (String step : (target.startsWith("/") ? target : folder + target).split("/", -1)) {
      if (step.equals("..")) {
        path.pollLast();
      } else if (!step.isEmpty() && !step.equals(".")) {
        path.add(step);
      }
    }
    return String.join("/", path);
  }

  private static Optional<String> partOfType(List<Relationship> relationships, String type) {
    return relationships.stream()
        .filter(each -> each.type().endsWith("/" + type))
        .map(Relationship::part)
        .findFirst();
  }

  private static String quoted(Collection<String> names) {
    return names.stream()
        .limit(MAX_SHEETS_SHOWN)
        .collect(joining("\", \"", "\"", names.size() > MAX_SHEETS_SHOWN ? "\", ..." : "\""));
  }
}
