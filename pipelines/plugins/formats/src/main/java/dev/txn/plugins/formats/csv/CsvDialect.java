package dev.txn.plugins.formats.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.Bytes;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.table.HeaderFinder;
import dev.txn.plugins.formats.table.SampleRow;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Detects the delimiter of one CSV input, and the number of lines above its header. If the columns
 * are known, the header is the record that names them, so neither depends on the data. Otherwise
 * both are guessed from the shape of the first records.
 *
 * @param belowHeader the rows of the sample that lie below the header
 */
record CsvDialect(CsvSyntax syntax, long skip, List<SampleRow> belowHeader) {
  private static final List<Byte> DELIMITERS =
      List.of((byte) ',', (byte) ';', (byte) '\t', (byte) '|');

  /** The first line with which a file tells Excel its delimiter. */
  private static final Pattern SEP_LINE =
      Pattern.compile("(?i)(\"?)sep=([\\x00-\\x7F&&[^\"\r\n]])\\1\\2*(?:[\r\n]|\\z)");

  private static final int SEP_LINE_BYTES = 256;

  /** Detects the dialect from the bytes in the buffer, without consuming them. */
  static CsvDialect detect(InputBuffer input, CsvFormat.Settings settings, RowWriter rows)
      throws IOException {
    Optional<Byte> announced = announcedDelimiter(input);
    List<Byte> delimiters =
        Optional.ofNullable(settings.delimiter())
            .map(CsvFormat.Delimiter::value)
            .or(() -> announced)
            .map(List::of)
            .orElseGet(
                () -> DELIMITERS.stream().filter(each -> !settings.isQuoteOrEscape(each)).toList());
    long skip = Math.max(requireNonNullElse(settings.skip(), 0), announced.isPresent() ? 1 : 0);
    CsvDialect plain =
        new CsvDialect(CsvSyntax.of(settings, delimiters.get(0), false), skip, List.of());
    if (plain.syntax().escape() != CsvSyntax.NONE && has(input, '\r') && !has(input, '\n')) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          rows.source() + " ends its lines with CR alone, which is text if \"escape\" is set",
          "save it with LF or CRLF, or leave \"escape\" out");
    } else if (!settings.hasHeader()) {
      return plain;
    }
    Map<Byte, List<SampleRow>> readings = new LinkedHashMap<>();
    for (byte delimiter : delimiters) {
      List<SampleRow> lines = sample(input, delimiter, skip, settings, rows);
      readings.put(delimiter, lines);
      OptionalInt header = HeaderFinder.byName(lines, rows.columns(), settings);
      if (header.isPresent()) {
        return withHeader(lines, header.getAsInt(), delimiter, settings);
      }
    }
    // If the columns are known, no header has matched them. The guess then only lets the error
    // message show the header's real fields.
    return detectByShape(readings, plain, settings, rows);
  }

  /**
   * Grows the buffer until it holds a whole sample, since a file may start with pages of comments.
   */
  static void bufferPastComments(InputBuffer input, CsvFormat.Settings settings, RowWriter rows)
      throws IOException {
    while (settings.comment() != null
        && !input.hasEnded()
        && input.limit < rows.maxRecordBytes()
        && sample(input, DELIMITERS.get(0), 0, settings, rows).size() < SampleRow.SAMPLE_SIZE) {
      input.fill();
    }
  }

  private static Optional<Byte> announcedDelimiter(InputBuffer input) {
    Matcher line =
        SEP_LINE.matcher(
            new String(
                input.bytes,
                input.start,
                Math.min(SEP_LINE_BYTES, input.limit - input.start),
                ISO_8859_1));
    return line.lookingAt() ? Optional.of((byte) line.group(2).charAt(0)) : Optional.empty();
  }

  private static boolean has(InputBuffer input, char wanted) {
    return Bytes.find((byte) wanted, input.bytes, input.start, input.limit) < input.limit;
  }

  private static CsvDialect detectByShape(
      Map<Byte, List<SampleRow>> readings,
      CsvDialect plain,
      CsvFormat.Settings settings,
      RowWriter rows) {
    byte best = likeliestDelimiter(readings, rows);
    List<SampleRow> lines = requireNonNull(readings.get(best));
    if (lines.isEmpty()) {
      return plain;
    }
    int header = HeaderFinder.byShape(lines, settings, rows);
    CsvDialect dialect = withHeader(lines, header, best, settings);
    if (rows.columns().isEmpty()
        && header > 0
        && header + 1 < lines.size()
        && lines.get(0).width() == 1
        && dialect.syntax().padded()) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          rows.source() + ": this may be one column of text with commas, or a table under a title",
          "set \"skip\" or \"delimiter\"");
    }
    return dialect;
  }

  private static byte likeliestDelimiter(Map<Byte, List<SampleRow>> readings, RowWriter rows) {
    List<Map.Entry<Byte, List<SampleRow>>> ranked =
        readings.entrySet().stream()
            .sorted(
                Comparator.comparingLong(
                    (Map.Entry<Byte, List<SampleRow>> reading) ->
                        -scoreDelimiter(reading.getValue())))
            .toList();
    // Prefer a delimiter that gives the first line as many fields as most other lines, since no
    // title has to be assumed then.
    List<Map.Entry<Byte, List<SampleRow>>> plainest =
        ranked.stream()
            .filter(
                reading ->
                    SampleRow.usualWidth(reading.getValue()) > 1
                        && reading.getValue().get(0).width()
                            == SampleRow.usualWidth(reading.getValue()))
            .filter(
                reading ->
                    reading.getKey() != ','
                        || !rows.decimalMark().equals(Optional.of(','))
                        || SampleRow.usualWidth(readings.getOrDefault((byte) ';', List.of())) == 1)
            .toList();
    if (plainest.size() > 1
        && rows.columns().isEmpty()
        && countLinesOfUsualWidth(plainest.get(0).getValue())
            == countLinesOfUsualWidth(plainest.get(1).getValue())) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          rows.source()
              + ": both \""
              + (char) (byte) plainest.get(0).getKey()
              + "\" and \""
              + (char) (byte) plainest.get(1).getKey()
              + "\" split its lines evenly",
          "set \"delimiter\"");
    }
    return (plainest.isEmpty() ? ranked : plainest).get(0).getKey();
  }

  private static long countLinesOfUsualWidth(List<SampleRow> lines) {
    int width = SampleRow.usualWidth(lines);
    return lines.stream().filter(line -> line.width() == width).count();
  }

  /**
   * Scores a delimiter: first by how many records have the same number of fields, and then by that
   * number.
   */
  private static long scoreDelimiter(List<SampleRow> lines) {
    int width = SampleRow.usualWidth(lines);
    return width == 1 ? 0 : countLinesOfUsualWidth(lines) * 1_000_000 + width;
  }

  private static CsvDialect withHeader(
      List<SampleRow> lines, int index, byte delimiter, CsvFormat.Settings settings) {
    SampleRow header = lines.get(index);
    boolean padded =
        settings.delimiter() == null
            && header.width() > 1
            && header.fields().stream().skip(1).allMatch(field -> field.startsWith(" "));
    return new CsvDialect(
        CsvSyntax.of(settings, delimiter, padded),
        header.number() - 1,
        lines.stream().skip(index + 1L).toList());
  }

  private static List<SampleRow> sample(
      InputBuffer input, byte delimiter, long skip, CsvFormat.Settings settings, RowWriter rows)
      throws IOException {
    CsvRecordReader records =
        new CsvRecordReader(input.copyOfContent(), CsvSyntax.of(settings, delimiter, false), rows)
            .withoutRejects();
    records.skipLines(skip);
    List<SampleRow> lines = new ArrayList<>();
    while (lines.size() - settings.skipFooter() < SampleRow.SAMPLE_SIZE && records.next()) {
      lines.add(new SampleRow(records.line(), records.texts()));
    }
    // In a short input, the footer's rows could outnumber the records.
    int size =
        input.hasEnded() && lines.size() > settings.skipFooter()
            ? lines.size() - settings.skipFooter()
            : lines.size();
    return lines.subList(0, Math.min(size, SampleRow.SAMPLE_SIZE));
  }
}
