package dev.txn.plugins.xlsx;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.settings.NameFilter;
import dev.txn.api.source.DamagedInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.StreamSupport;
import org.apache.poi.ooxml.POIXMLTypeLoader;
import org.apache.poi.openxml4j.exceptions.InvalidFormatException;
import org.apache.poi.openxml4j.opc.OPCPackage;
import org.apache.poi.openxml4j.opc.PackagePart;
import org.apache.poi.openxml4j.opc.PackageRelationship;
import org.apache.poi.openxml4j.opc.PackageRelationshipCollection;
import org.apache.poi.openxml4j.opc.PackageRelationshipTypes;
import org.apache.poi.openxml4j.opc.PackagingURIHelper;
import org.apache.poi.xssf.usermodel.XSSFRelation;
import org.apache.xmlbeans.XmlException;
import org.apache.xmlbeans.XmlOptions;
import org.apache.xmlbeans.impl.schema.DocumentFactory;
import org.jspecify.annotations.Nullable;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.CTNumFmt;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.CTSheet;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.CTStylesheet;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.CTWorkbook;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.CTXf;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.StyleSheetDocument;
import org.openxmlformats.schemas.spreadsheetml.x2006.main.WorkbookDocument;

/**
 * The list of a workbook's sheets, and what their cells depend on: number formats, shared strings
 * and the date system.
 */
final class Workbook {
  /** POI knows only the namespaces of transitional workbooks. */
  private static final Map<String, String> TRANSITIONAL_BY_STRICT =
      Map.of(
          "http://purl.oclc.org/ooxml/spreadsheetml/main", XSSFRelation.NS_SPREADSHEETML,
          "http://purl.oclc.org/ooxml/officeDocument/relationships",
              PackageRelationshipTypes.CORE_PROPERTIES_ECMA376_NS);

  private static final int MAX_SHEETS_SHOWN = 20;
  private static final String HOW_TO_CHOOSE =
      "set \"sheet\" to one of them. If the name differs from file to file, give a position such as"
          + " 1, a glob such as \"Sales*\", or \"!Notes\" for the sheet that is not Notes";

  private final WorkbookZip zip;
  private final String source;
  private final Map<String, PackagePart> partBySheet = new LinkedHashMap<>();
  private final List<CellFormat> formatByStyle = new ArrayList<>();
  private @Nullable PackagePart sharedStrings;
  private boolean countsFrom1904;
  private boolean needsCalculation;

  Workbook(WorkbookZip zip, String source) throws IOException {
    this.zip = zip;
    this.source = source;
    try {
      read(OPCPackage.open(zip));
    } catch (InvalidFormatException | XmlException | RuntimeException e) {
      throw explain(e);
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
    if (sharedStrings != null) {
      try (XmlPart part = zip.read(sharedStrings)) {
        strings.load(part);
      }
    }
  }

  /**
   * The part that holds the chosen sheet. Where {@code choice} is null or fits several sheets, that
   * is the only one with rows, or none if all are empty.
   */
  Optional<PackagePart> partOfSheet(@Nullable String choice, SharedStrings strings, int maxRowChars)
      throws IOException {
    List<String> names = choice == null ? List.copyOf(partBySheet.keySet()) : namesFitting(choice);
    if (choice == null || names.size() > 1) {
      return partOfOnlySheet(names, strings, maxRowChars);
    } else if (names.isEmpty()) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          source + " has no sheet \"" + choice + "\"; it has: " + quoted(partBySheet.keySet()),
          HOW_TO_CHOOSE);
    }
    return Optional.ofNullable(partBySheet.get(names.get(0)));
  }

  /** A name comes before a position or a glob. As in Excel, case does not matter. */
  private List<String> namesFitting(String choice) {
    List<String> all = List.copyOf(partBySheet.keySet());
    Optional<String> named = all.stream().filter(choice::equalsIgnoreCase).findFirst();
    if (named.isPresent()) {
      return List.of(named.get());
    } else if (choice.matches("[1-9]\\d{0,8}")) {
      return all.stream().skip(Long.parseLong(choice) - 1).limit(1).toList();
    }
    NameFilter glob = new NameFilter(List.of(choice.toLowerCase(Locale.ROOT)));
    return all.stream().filter(name -> glob.accepts(name.toLowerCase(Locale.ROOT))).toList();
  }

  private Optional<PackagePart> partOfOnlySheet(
      List<String> names, SharedStrings strings, int maxRowChars) throws IOException {
    Set<PackagePart> partsWithRows = new HashSet<>();
    for (PackagePart part :
        names.stream().map(name -> requireNonNull(partBySheet.get(name))).distinct().toList()) {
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
                  names.stream()
                      .filter(name -> partsWithRows.contains(partBySheet.get(name)))
                      .toList()),
          HOW_TO_CHOOSE);
    }
    return partsWithRows.stream().findFirst();
  }

  private void read(OPCPackage parts) throws IOException, InvalidFormatException, XmlException {
    PackagePart main =
        ofType(parts.getRelationships(), "officeDocument")
            .map(parts::getPart)
            .orElseThrow(() -> new InvalidFormatException("it has no main part"));
    if (main.getPartName().getExtension().equals("bin")) {
      throw new DamagedInput(
          source,
          "is in the binary format .xlsb, which txn does not read",
          WorkbookZip.SAVE_AS_XLSX,
          null);
    }
    CTWorkbook book = parse(WorkbookDocument.Factory, main).getWorkbook();
    countsFrom1904 = book.isSetWorkbookPr() && book.getWorkbookPr().getDate1904();
    needsCalculation = book.isSetCalcPr() && book.getCalcPr().getFullCalcOnLoad();
    for (CTSheet sheet : book.getSheets().getSheetArray()) {
      // Only the remains of an old macro module have no id.
      if (sheet.getId() != null && !sheet.getId().isEmpty()) {
        partBySheet.put(
            requireNonNull(sheet.getName(), "a sheet has no name"),
            main.getRelatedPart(main.getRelationship(sheet.getId())));
      }
    }
    Optional<PackageRelationship> strings = ofType(main.getRelationships(), "sharedStrings");
    if (strings.isPresent()) {
      // Some writers leave this part out when it would be empty.
      sharedStrings =
          parts.getPart(PackagingURIHelper.createPartName(strings.get().getTargetURI()));
    }
    Optional<PackageRelationship> styles = ofType(main.getRelationships(), "styles");
    if (styles.isPresent()) {
      readStyles(
          parse(StyleSheetDocument.Factory, main.getRelatedPart(styles.get())).getStyleSheet());
    }
  }

  /** {@code StylesTable} would do this, but cannot read a strict workbook. */
  private void readStyles(CTStylesheet styles) {
    Map<Integer, CellFormat> formatById = new HashMap<>();
    if (styles.isSetNumFmts()) {
      for (CTNumFmt format : styles.getNumFmts().getNumFmtArray()) {
        formatById.put((int) format.getNumFmtId(), CellFormat.parse(format.getFormatCode()));
      }
    }
    if (styles.isSetCellXfs()) {
      for (CTXf style : styles.getCellXfs().getXfArray()) {
        formatByStyle.add(
            formatById.computeIfAbsent((int) style.getNumFmtId(), CellFormat::builtIn));
      }
    }
  }

  /** POI wraps the failures of our own zip too, and those already say what is wrong. */
  private TxnException explain(Exception failure) throws IOException {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof TxnException known) {
        return known;
      } else if (cause instanceof InterruptedIOException interrupted) {
        throw interrupted;
      }
    }
    return new DamagedInput(
        source,
        "is a zip, but not an .xlsx workbook: " + failure.getMessage(),
        "if it is another kind of spreadsheet, such as .ods, " + WorkbookZip.SAVE_AS_XLSX,
        failure);
  }

  private static <T> T parse(DocumentFactory<T> factory, PackagePart part)
      throws IOException, XmlException {
    try (InputStream in = part.getInputStream()) {
      return factory.parse(
          in,
          new XmlOptions(POIXMLTypeLoader.DEFAULT_XML_OPTIONS)
              .setLoadSubstituteNamespaces(TRANSITIONAL_BY_STRICT));
    }
  }

  /** Strict and transitional types differ in all but their last step. */
  private static Optional<PackageRelationship> ofType(
      PackageRelationshipCollection relationships, String type) {
    return StreamSupport.stream(relationships.spliterator(), false)
        .filter(each -> each.getRelationshipType().endsWith("/" + type))
        .findFirst();
  }

  private static String quoted(Collection<String> names) {
    return names.stream()
        .limit(MAX_SHEETS_SHOWN)
        .collect(joining("\", \"", "\"", names.size() > MAX_SHEETS_SHOWN ? "\", ..." : "\""));
  }
}
