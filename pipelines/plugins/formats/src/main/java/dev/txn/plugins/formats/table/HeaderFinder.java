package dev.txn.plugins.formats.table;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.RowWriter;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds the header among the first rows of a table, below any title. */
public final class HeaderFinder {
  private static final Pattern LIKE_DATA = Pattern.compile("\\s*[-+]?\\d[-\\d.,:/TZ +]*");

  private HeaderFinder() {}

  /** The index of the row that names the columns, if they are known and a row does. */
  public static OptionalInt byName(
      List<SampleRow> lines, List<Column> columns, TableSettings settings) {
    return columns.isEmpty()
        ? OptionalInt.empty()
        : findHeaderByName(lines, columns, settings.skip() == null);
  }

  /**
   * The index of the row that has the shape of a header. If the columns are being guessed, it fails
   * where another row could be the header.
   *
   * @param lines at least one
   */
  public static int byShape(List<SampleRow> lines, TableSettings settings, RowWriter rows) {
    int header = settings.skip() == null ? findHeaderByShape(lines) : 0;
    if (rows.columns().isEmpty() && header > 0) {
      checkTitle(lines, header, settings, rows);
    }
    if (rows.columns().isEmpty() && settings.header() == null) {
      refuseIfLikeData(lines.subList(header, lines.size()), rows.source());
    }
    if (rows.columns().isEmpty()
        && settings.skip() == null
        && settings.skipAfterHeader() == 0
        && header + 1 < lines.size()) {
      refuseIfTwoHeaders(lines.subList(header, lines.size()), rows.source());
    }
    return header;
  }

  /**
   * Warns if a row that {@code skip_after_header} leaves out has numbers just where the first
   * record has them.
   *
   * @param below the sample's rows below the header
   * @param lastSkipped the number of the last line that is left out
   */
  public static void warnIfRecordIsSkipped(
      List<SampleRow> below, long lastSkipped, RowWriter rows) {
    List<Integer> numbers =
        below.stream()
            .filter(row -> row.number() > lastSkipped)
            .findFirst()
            .map(HeaderFinder::fieldsLikeData)
            .orElse(List.of());
    below.stream()
        .filter(
            row ->
                row.number() <= lastSkipped
                    && !numbers.isEmpty()
                    && fieldsLikeData(row).equals(numbers))
        .findFirst()
        .ifPresent(
            row ->
                rows.listener()
                    .warn(
                        rows.source()
                            + ":"
                            + row.number()
                            + ": \"skip_after_header\" leaves out this row, though it looks like a"
                            + " record"));
  }

  public static TxnException noHeaderAfterSkip(String source) {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT,
        source + " has no header after the lines that \"skip\" leaves out",
        "lower \"skip\", or leave it out");
  }

  /** Whether a field looks like a number, a date or a time. */
  static boolean isLikeData(String field) {
    return field.length() < 100 && LIKE_DATA.matcher(field).matches();
  }

  private static List<Integer> fieldsLikeData(SampleRow row) {
    return IntStream.range(0, row.width())
        .filter(i -> isLikeData(row.fields().get(i)))
        .boxed()
        .toList();
  }

  private static OptionalInt findHeaderByName(
      List<SampleRow> lines, List<Column> columns, boolean mayHaveTitle) {
    long fullestAbove = 0;
    // A title has a few words in a field or two. A line with more filled fields could be a record,
    // and is never skipped.
    for (int i = 0; i < lines.size() && fullestAbove <= 2 && (mayHaveTitle || i == 0); i++) {
      if (lines.get(i).filledFields() > fullestAbove
          && TableLayout.couldBeHeader(lines.get(i).fields(), columns)) {
        return OptionalInt.of(i);
      }
      fullestAbove = Math.max(fullestAbove, lines.get(i).filledFields());
    }
    return OptionalInt.empty();
  }

  private static int findHeaderByShape(List<SampleRow> lines) {
    int width = SampleRow.usualWidth(lines);
    int firstFull =
        IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).filledFields() > 2)
            .findFirst()
            .orElse(0);
    if (width > 3 && lines.get(firstFull).filledFields() == width) {
      return firstFull;
    }
    return IntStream.range(0, lines.size())
        .filter(
            i ->
                width == 1
                    || lines.get(i).filledFields()
                        > (width > 3 && lines.get(i).width() < width ? 2 : 1)
                    || (width == 2
                        && lines.get(i).width() == 2
                        && lines.get(i).fields().get(0).isBlank()))
        .findFirst()
        .orElse(0);
  }

  /**
   * A header that leaves fields unnamed has the shape of a title, and a record would then be taken
   * for the header. Only a title of one field, over a header that stands out from its records,
   * passes without a word.
   */
  private static void checkTitle(
      List<SampleRow> lines, int index, TableSettings settings, RowWriter rows) {
    SampleRow header = lines.get(index);
    SampleRow title =
        lines.subList(0, index).stream()
            .reduce((a, b) -> a.filledFields() > b.filledFields() ? a : b)
            .orElseThrow();
    boolean standsOut =
        lines.stream()
            .skip(index + 1L)
            .flatMap(row -> fieldsLikeData(row).stream())
            .anyMatch(field -> field < header.width() && !isLikeData(header.fields().get(field)));
    String place = rows.source() + ":" + title.number() + ": ";
    String choice =
        "\"skip: "
            + (title.number() - 1)
            + "\" if it is the header, or \"skip: "
            + (header.number() - 1)
            + "\" if it is a title";
    if (title.filledFields() > 1
        && !standsOut
        && title.number() + 1 == header.number()
        && settings.header() == null) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          place + "this line has empty fields, so the header may be the next one",
          "set " + choice);
    } else if (title.filledFields() > 1 || !standsOut) {
      rows.listener()
          .warnOfGuess(
              place
                  + "this line is taken for a title, and line "
                  + header.number()
                  + " for the header; set "
                  + choice);
    }
  }

  private static void refuseIfLikeData(List<SampleRow> lines, String source) {
    List<String> first = lines.get(0).fields();
    List<String> second = lines.get(Math.min(1, lines.size() - 1)).fields();
    for (int i = 0; i < Math.min(first.size(), second.size()); i++) {
      if (isLikeData(first.get(i)) && isLikeData(second.get(i))) {
        throw new TxnException(
            ErrorCode.AMBIGUOUS_INPUT,
            source
                + ":"
                + lines.get(0).number()
                + ": this may be a header or a record, since it has \""
                + first.get(i)
                + "\"",
            "set \"header\" to true or false");
      }
    }
  }

  private static void refuseIfTwoHeaders(List<SampleRow> lines, String source) {
    SampleRow first = lines.get(0);
    SampleRow second = lines.get(1);
    int width = first.width();
    boolean hasGap = IntStream.range(1, width - 1).anyMatch(i -> first.fields().get(i).isBlank());
    // A title such as "Report:,Sales" is as wide as the header if it was saved from a sheet.
    boolean mayBeTitle =
        first.filledFields() <= 2
            && first.filledFields() < width
            && lines.size() > 2
            && lines.get(2).fields().stream().anyMatch(HeaderFinder::isLikeData);
    if ((hasGap || mayBeTitle)
        && second.filledFields() == width
        && second.fields().stream().noneMatch(HeaderFinder::isLikeData)) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          source
              + ":"
              + first.number()
              + ": this line has empty fields, so the header may be the next one",
          "set \"skip\" to the number of lines above the header");
    }
  }
}
