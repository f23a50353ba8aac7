package dev.txn.cli.init;

import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.process.local.SampleListener;
import dev.txn.engine.process.local.SampleListener.Sampled;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the rows of a table that are not records: units under the header, and totals or notes at
 * the end.
 */
final class NonRecordFinder implements SampleListener {
  /** The ends of files are looked for this far, which takes a few seconds. */
  private static final int MAX_RECORDS = 2_000_000;

  private static final int MAX_FILES = 20;
  private static final int MAX_FOOTER_ROWS = 3;
  private static final int ROWS_COMPARED = 50;
  private static final Pattern TOTAL =
      Pattern.compile(
          "(?iu)(grand"
              + " |sub|gesamt)?(totals?|totale|totaal|totalt|sum|summe|summa|gesamt|suma|razem|итого|合计|合計)("
              + " général| general)?:?");
  private static final Pattern BRACKETED = Pattern.compile("[(\\[].*[)\\]]");
  private static final Pattern UNIT =
      Pattern.compile("\\p{Sc}|%|[\\p{L}°µ]{1,4}[²³23]?(/[\\p{L}]{1,3}[²³23]?)?|[(\\[].*[)\\]]");
  private static final Pattern DATA = Pattern.compile("[-+(\\p{Sc} ]*\\d.*");

  private final List<Table> tables = new ArrayList<>();
  private long records;
  private boolean isCutOff;

  /** The first and the last records of one input. */
  private record Table(List<Sampled> first, Deque<Sampled> last) {}

  private NonRecordFinder() {}

  /**
   * Returns the draft with the settings that leave such rows out, if every file has them. If only
   * some have, or it is unclear what a row is, it only adds a doubt.
   */
  static PipelineDraft withSettings(PipelineDraft draft, CommandContext context) {
    NonRecordFinder finder = new NonRecordFinder();
    Trial.sample(draft, context, finder);
    return finder.withFooter(draft.has("header") ? draft : finder.withUnits(draft));
  }

  @Override
  public void head(String source, byte[] bytes) {}

  @Override
  public boolean accept(Sampled record) {
    if (tables.isEmpty()
        || !tables.get(tables.size() - 1).first().get(0).source().equals(record.source())) {
      if (tables.size() == MAX_FILES) {
        return false;
      }
      tables.add(new Table(new ArrayList<>(), new ArrayDeque<>()));
    }
    Table table = tables.get(tables.size() - 1);
    if (table.first().size() < ROWS_COMPARED) {
      table.first().add(record);
    }
    table.last().addFirst(record);
    if (table.last().size() > ROWS_COMPARED) {
      table.last().removeLast();
    }
    isCutOff = ++records == MAX_RECORDS;
    return !isCutOff;
  }

  private PipelineDraft withUnits(PipelineDraft draft) {
    List<Table> odd = tables.stream().filter(NonRecordFinder::startsWithoutData).toList();
    if (odd.isEmpty()) {
      return draft;
    }
    String row = describe(odd.get(0).first().get(0));
    return odd.size() == tables.size() && odd.stream().allMatch(NonRecordFinder::startsWithUnits)
        ? draft
            .with("skip_after_header", "1", "a row of units")
            .doubting(
                row
                    + " looks like a row of units, so \"skip_after_header: 1\" leaves it out of"
                    + " every file; if it is a record, remove that")
        : draft.doubting(
            row
                + " has words where the other rows have numbers; if it is a row of units that every"
                + " file has, \"skip_after_header: 1\" leaves it out");
  }

  private PipelineDraft withFooter(PipelineDraft draft) {
    List<Table> ended = tables.subList(0, isCutOff ? tables.size() - 1 : tables.size());
    Table example =
        ended.stream().filter(table -> countFooterRows(table) > 0).findFirst().orElse(null);
    if (example == null) {
      return draft;
    }
    int rows = countFooterRows(example);
    String row = describe(List.copyOf(example.last()).get(rows - 1));
    String setting = "\"skip_footer: " + rows + "\"";
    return ended.stream().allMatch(table -> countFooterRows(table) == rows)
        ? draft
            .with("skip_footer", Integer.toString(rows), "totals or notes at the end of each file")
            .doubting(
                row
                    + " looks like a total or a note, so "
                    + setting
                    + " leaves the end of every file out; if it is a record, remove that")
        : draft.doubting(
            row
                + " looks like a total or a note, but not every file ends like that, so it is read"
                + " as a record; "
                + setting
                + " would leave the end of every file out");
  }

  /**
   * Whether the first row has no number or date, and has words in a column where the next rows have
   * only those.
   */
  private static boolean startsWithoutData(Table table) {
    Map<String, String> first = table.first().get(0).fields();
    return first.values().stream().noneMatch(DATA.asMatchPredicate())
        && first.entrySet().stream()
            .anyMatch(
                field ->
                    !field.getValue().isBlank()
                        && !ColumnProposer.isNullMarker(field.getValue())
                        && holdsData(table, field.getKey()));
  }

  private static boolean startsWithUnits(Table table) {
    return table.first().get(0).fields().entrySet().stream()
        .allMatch(
            field ->
                field.getValue().isBlank()
                    || field.getValue().equals("-")
                    || (holdsData(table, field.getKey()) ? UNIT : BRACKETED)
                        .matcher(field.getValue().strip())
                        .matches());
  }

  private static boolean holdsData(Table table, String field) {
    List<String> values =
        table.first().stream()
            .skip(1)
            .map(record -> record.fields().getOrDefault(field, ""))
            .filter(
                value ->
                    !value.isBlank()
                        && !ColumnProposer.isNullMarker(value)
                        && !TOTAL.matcher(value).matches())
            .toList();
    return !values.isEmpty() && values.stream().allMatch(DATA.asMatchPredicate());
  }

  private static int countFooterRows(Table table) {
    List<Sampled> lastFirst = List.copyOf(table.last());
    int rows =
        (int) lastFirst.stream().takeWhile(row -> isTotal(row) || isNote(row, table)).count();
    if (rows == 0 && isUnlabelledTotal(table)) {
      return 1;
    }
    List<Sampled> above = lastFirst.subList(rows, lastFirst.size());
    // Totals among the records are subtotals, or records with that word, and no footer removes
    // them.
    return rows > MAX_FOOTER_ROWS
            || above.isEmpty()
            || above.stream().anyMatch(row -> isTotal(row) || isNote(row, table))
        ? 0
        : rows;
  }

  private static boolean isTotal(Sampled row) {
    Stream<String> values =
        row.defect() == null
            ? row.fields().values().stream()
            : Stream.of(row.raw().replace("\"", "").split("[,;|\t]", -1));
    return values
            .map(String::strip)
            .filter(value -> !value.isEmpty())
            .findFirst()
            .filter(TOTAL.asMatchPredicate())
            .isPresent()
        && (row.defect() != null || row.fields().size() > 1);
  }

  /** Whether the row is only some words, such as "(3 rows)", in a table of several columns. */
  private static boolean isNote(Sampled row, Table table) {
    Predicate<String> isSentence =
        text -> text.matches("(?s).*\\p{L}.*") && text.strip().contains(" ");
    if (row.defect() != null) {
      return row.defect().contains("has 1 field") && isSentence.test(row.raw());
    }
    List<String> values = List.copyOf(row.fields().values());
    return values.size() > 2
        && isSentence.test(values.get(0))
        && values.stream().skip(1).allMatch(String::isBlank)
        && table.first().get(0).fields().values().stream().noneMatch(String::isBlank);
  }

  /** Whether the last row of a short table lacks its first field, and has the sum of a column. */
  private static boolean isUnlabelledTotal(Table table) {
    List<Sampled> rows = table.first();
    Map<String, String> last = table.last().getFirst().fields();
    if (rows.size() < 3
        || rows.size() == ROWS_COMPARED
        || !last.values().stream().findFirst().orElse("x").isBlank()) {
      return false;
    }
    return last.keySet().stream()
        .anyMatch(
            field -> {
              List<BigDecimal> digits =
                  rows.stream()
                      .map(row -> row.fields().getOrDefault(field, "").replaceAll("[^-\\d.]", ""))
                      .filter(value -> value.matches("-?\\d+(\\.\\d+)?"))
                      .map(BigDecimal::new)
                      .toList();
              BigDecimal sum = digits.stream().reduce(BigDecimal.ZERO, BigDecimal::add);
              return digits.size() == rows.size()
                  && sum.signum() != 0
                  && sum.compareTo(digits.get(digits.size() - 1).multiply(BigDecimal.valueOf(2)))
                      == 0;
            });
  }

  private static String describe(Sampled row) {
    String text = row.defect() == null ? String.join("|", row.fields().values()) : row.raw();
    return row.source()
        + ":"
        + row.line()
        + " ("
        + text.substring(0, Math.min(text.length(), 60))
        + ")";
  }
}
