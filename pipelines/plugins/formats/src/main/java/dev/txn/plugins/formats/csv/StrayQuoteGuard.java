package dev.txn.plugins.formats.csv;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.RowWriter;
import java.util.IntSummaryStatistics;
import java.util.stream.IntStream;

/**
 * Notices when quotes that may be mere text have joined several lines into one record. Many
 * programs write tabs or bars between fields and never quote, so a title that starts with a quote
 * would swallow all lines up to one that ends with an inch mark.
 */
final class StrayQuoteGuard {
  private static final String HINT =
      "set \"quote: none\" if quotes are part of the text, or quote: '\"' if they enclose fields";

  private final CsvSyntax syntax;
  private final RowWriter rows;

  /**
   * Prose has commas and semicolons, so an address of two lines can look like two records. That
   * gets only a warning.
   */
  private final boolean isDelimiterInProse;

  private boolean hasWarned;

  StrayQuoteGuard(CsvSyntax syntax, RowWriter rows) {
    this.syntax = syntax;
    this.rows = rows;
    this.isDelimiterInProse = syntax.delimiter() == ',' || syntax.delimiter() == ';';
  }

  /**
   * Checks a record of several lines.
   *
   * @param usualWidth the number of fields in the input's first record, or in this one if it is the
   *     first
   */
  void checkJoinedLines(CsvFields record, long line, int usualWidth) {
    IntSummaryStatistics widths = widthsOfLines(record.buffer.bytes, record.from, record.to);
    boolean allFit = allHave(widths, usualWidth) || allHave(widths, record.fields());
    boolean holdsTwoRecords =
        widths.getCount() > 1
            && usualWidth > 1
            && widths.getSum() - widths.getCount() >= 2L * (usualWidth - 1);
    if (allFit && !isDelimiterInProse) {
      throw ambiguous(rows.source() + ":" + line);
    } else if (allFit || (holdsTwoRecords && !isDelimiterInProse)) {
      warn(
          line,
          "quotes join "
              + widths.getCount()
              + " lines into one record, though they may be several records");
    }
  }

  /**
   * Checks the complete lines after a quote that is still open at the end of a growing input, which
   * would otherwise wait for ever.
   */
  void checkOpenQuote(CsvFields record, int usualWidth) {
    int end = record.to;
    while (end > record.from && !isLineEnd(record.buffer.bytes[end - 1])) {
      end--;
    }
    IntSummaryStatistics widths = widthsOfLines(record.buffer.bytes, record.from, end);
    // Without a header, two lines of equal width may well be the halves of one record.
    int width = usualWidth == 0 && widths.getCount() > 2 ? widths.getMax() : usualWidth;
    if (!isDelimiterInProse && allHave(widths, width)) {
      throw ambiguous(rows.source());
    }
  }

  /**
   * Checks a record with tabs and escapes, which is most likely from a dump that has no quoting.
   */
  void checkEscapedRecord(CsvFields record, long line) {
    if (!hasWarned
        && syntax.delimiter() == '\t'
        && IntStream.range(0, record.fields()).anyMatch(record::isQuoted)) {
      warn(
          line,
          "the quotes around a field are dropped, though a database's text dump has no quoting");
    }
  }

  private void warn(long line, String doubt) {
    if (!hasWarned) {
      hasWarned = true;
      rows.listener().warn(rows.source() + ":" + line + ": " + doubt + "; " + HINT);
    }
  }

  private static TxnException ambiguous(String place) {
    return new TxnException(
        ErrorCode.AMBIGUOUS_INPUT,
        place
            + ": a quote joins several lines into one record, though each has the fields of a whole"
            + " record",
        HINT);
  }

  private static boolean allHave(IntSummaryStatistics widths, int width) {
    return widths.getCount() > 1
        && width > 1
        && widths.getMin() == width
        && widths.getMax() == width;
  }

  /** Counts the fields that each line would have without quoting. Empty lines are left out. */
  private IntSummaryStatistics widthsOfLines(byte[] bytes, int from, int to) {
    IntSummaryStatistics widths = new IntSummaryStatistics();
    int start = from;
    int width = 1;
    int at = from;
    while (at <= to) {
      if (at == to || isLineEnd(bytes[at])) {
        if (at > start) {
          widths.accept(width);
        }
        start = at + 1;
        width = 1;
      } else if (bytes[at] == syntax.delimiter()) {
        width++;
      } else if (bytes[at] == syntax.escape() && at + 1 < to) {
        at++;
      }
      at++;
    }
    return widths;
  }

  private static boolean isLineEnd(byte b) {
    return b == '\n' || b == '\r';
  }
}
