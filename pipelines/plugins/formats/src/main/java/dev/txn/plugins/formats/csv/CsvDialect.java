package dev.txn.plugins.formats.csv;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Detects the delimiter of one CSV input, and the number of lines above its header. If the columns
 * are known, the header is the record that names them, so nothing depends on the data. Otherwise
 * both are guessed from the shape of the first records.
 *
 * @param padded whether a space after a delimiter is part of the delimiter, which is so if every
 *     delimiter in the header has one
 */
record CsvDialect(byte delimiter, long skip, boolean padded) {
  private static final byte[] DELIMITERS = {',', ';', '\t', '|'};
  private static final int SAMPLE_RECORDS = 40;
  private static final Pattern LIKE_DATA = Pattern.compile("\\s*[-+]?\\d[-\\d.,:/TZ +]*");

  private record Line(long number, List<String> fields) {
    long filledFields() {
      return fields.stream().filter(field -> !field.isBlank()).count();
    }
  }

  /** Detects the dialect from the bytes in the buffer, without consuming them. */
  static CsvDialect detect(InputBuffer input, CsvFormat.Settings settings, RowWriter rows)
      throws IOException {
    byte[] delimiters =
        settings.delimiter() == null ? DELIMITERS : new byte[] {settings.delimiter().value()};
    CsvDialect plain = new CsvDialect(delimiters[0], requireNonNullElse(settings.skip(), 0), false);
    if (!settings.hasHeader()) {
      return plain;
    }
    Map<Byte, List<Line>> readings = new LinkedHashMap<>();
    for (byte delimiter : delimiters) {
      List<Line> lines = firstRecords(input, delimiter, plain.skip(), rows);
      readings.put(delimiter, lines);
      OptionalInt header =
          rows.columns().isEmpty()
              ? OptionalInt.empty()
              : findHeaderByName(lines, rows.columns(), settings.skip() == null);
      if (header.isPresent()) {
        return withHeader(lines.get(header.getAsInt()), delimiter, settings);
      }
    }
    // If the columns are known, no header has matched them. The guess then only lets the error
    // message show the header's real fields.
    return detectByShape(readings, plain, settings, rows);
  }

  private static CsvDialect detectByShape(
      Map<Byte, List<Line>> readings,
      CsvDialect plain,
      CsvFormat.Settings settings,
      RowWriter rows) {
    byte best = likeliestDelimiter(readings, settings, rows);
    List<Line> lines = requireNonNull(readings.get(best));
    int header = settings.skip() == null ? findHeaderByShape(lines) : 0;
    if (lines.isEmpty()) {
      return plain;
    } else if (rows.columns().isEmpty() && settings.header() == null) {
      refuseIfLikeData(lines.subList(header, lines.size()), rows.source());
    }
    if (rows.columns().isEmpty() && settings.skip() == null && header + 1 < lines.size()) {
      refuseIfTwoHeaders(lines.get(header), lines.get(header + 1), rows.source());
      if (header > 0
          && lines.get(0).fields().size() == 1
          && withHeader(lines.get(header), best, settings).padded()) {
        throw new TxnException(
            ErrorCode.AMBIGUOUS_INPUT,
            rows.source()
                + ": this may be one column of text with commas, or a table under a title",
            "set \"skip\" or \"delimiter\"");
      }
    }
    return withHeader(lines.get(header), best, settings);
  }

  private static byte likeliestDelimiter(
      Map<Byte, List<Line>> readings, CsvFormat.Settings settings, RowWriter rows) {
    List<Map.Entry<Byte, List<Line>>> ranked =
        readings.entrySet().stream()
            .sorted(
                Comparator.comparingLong(
                    (Map.Entry<Byte, List<Line>> reading) -> -scoreDelimiter(reading.getValue())))
            .toList();
    // Prefer a delimiter that gives the first line as many fields as most other lines, since no
    // title has to be assumed then.
    List<Map.Entry<Byte, List<Line>>> plainest =
        ranked.stream()
            .filter(
                reading ->
                    usualWidth(reading.getValue()) > 1
                        && reading.getValue().get(0).fields().size()
                            == usualWidth(reading.getValue()))
            .filter(
                reading ->
                    reading.getKey() != ','
                        || !rows.decimalMark().equals(Optional.of(','))
                        || usualWidth(readings.getOrDefault((byte) ';', List.of())) == 1)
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

  private static long countLinesOfUsualWidth(List<Line> lines) {
    int width = usualWidth(lines);
    return lines.stream().filter(line -> line.fields().size() == width).count();
  }

  private static CsvDialect withHeader(Line header, byte delimiter, CsvFormat.Settings settings) {
    return new CsvDialect(
        delimiter,
        header.number() - 1,
        settings.delimiter() == null
            && header.fields().size() > 1
            && header.fields().stream().skip(1).allMatch(field -> field.startsWith(" ")));
  }

  private static void refuseIfTwoHeaders(Line first, Line second, String source) {
    int width = first.fields().size();
    boolean hasGap = IntStream.range(1, width - 1).anyMatch(i -> first.fields().get(i).isBlank());
    if (hasGap
        && second.filledFields() == width
        && second.fields().stream().noneMatch(CsvDialect::isLikeData)) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          source
              + ":"
              + first.number()
              + ": this line has empty fields, so the header may be the next one",
          "set \"skip\" to the number of lines above the header");
    }
  }

  private static boolean isLikeData(String field) {
    return field.length() < 100 && LIKE_DATA.matcher(field).matches();
  }

  private static OptionalInt findHeaderByName(
      List<Line> lines, List<Column> columns, boolean mayHaveTitle) {
    long fullestAbove = 0;
    // A title has a few words in a field or two. A line with more filled fields could be a record,
    // and is never skipped.
    for (int i = 0; i < lines.size() && fullestAbove <= 2 && (mayHaveTitle || i == 0); i++) {
      if (lines.get(i).filledFields() > fullestAbove
          && CsvLayout.couldBeHeader(lines.get(i).fields(), columns)) {
        return OptionalInt.of(i);
      }
      fullestAbove = Math.max(fullestAbove, lines.get(i).filledFields());
    }
    return OptionalInt.empty();
  }

  private static int findHeaderByShape(List<Line> lines) {
    int width = usualWidth(lines);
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
                        > (width > 3 && lines.get(i).fields().size() < width ? 2 : 1)
                    || (width == 2
                        && lines.get(i).fields().size() == 2
                        && lines.get(i).fields().get(0).isBlank()))
        .findFirst()
        .orElse(0);
  }

  /**
   * Scores a delimiter: first by how many records have the same number of fields, and then by that
   * number.
   */
  private static long scoreDelimiter(List<Line> lines) {
    int width = usualWidth(lines);
    return width == 1 ? 0 : countLinesOfUsualWidth(lines) * 1_000_000 + width;
  }

  private static int usualWidth(List<Line> lines) {
    Map<Integer, Long> counts =
        lines.stream()
            .collect(Collectors.groupingBy(line -> line.fields().size(), Collectors.counting()));
    return counts.entrySet().stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .orElse(1);
  }

  private static void refuseIfLikeData(List<Line> lines, String source) {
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

  private static List<Line> firstRecords(
      InputBuffer input, byte delimiter, long skip, RowWriter rows) throws IOException {
    CsvRecordReader records =
        new CsvRecordReader(input.copyOfContent(), new CsvDialect(delimiter, skip, false), rows)
            .withoutRejects();
    records.skipLines(skip);
    List<Line> lines = new ArrayList<>();
    while (lines.size() < SAMPLE_RECORDS && records.next()) {
      lines.add(new Line(records.line(), records.texts()));
    }
    return lines;
  }
}
