package dev.txn.cli.init;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the settings of CSV that the format does not detect by itself: comments, quotes, escapes,
 * and the lack of a header.
 */
final class CsvDialectFinder {
  private static final String BACKSLASH = YamlText.value("\\");
  private static final Pattern DUMPED_NULL = Pattern.compile("(?:^|\t)\\\\N(?:\t|$)");
  private static final Pattern DUMPED_TEXT =
      Pattern.compile("(?s)(?:[^\\\\]++|\\\\(?:[\\\\btnrfvNZ0\t]|\\.$|$))*+");
  private static final Pattern IN_SINGLE_QUOTES =
      Pattern.compile("(?:^|[,;|\t])'[^']*'(?:[,;|\t]|$)");

  private final FormatFinder finder;
  private final List<String> lines;

  CsvDialectFinder(FormatFinder finder) {
    this.finder = finder;
    // With a delimiter that no text has, and no quotes, the one field of each record is its whole
    // line.
    PipelineDraft wholeLines =
        finder
            .draftFor("csv")
            .with("delimiter", YamlText.value("\u0001"))
            .with("quote", "none")
            .with("header", "false");
    this.lines =
        finder.tryEncodings(wholeLines).goodRecords().stream()
            .flatMap(record -> record.fields().values().stream())
            .toList();
  }

  static boolean mayLackHeader(Trial trial) {
    return trial.sample().good() == 0 && trial.defectSays("may be a header or a record");
  }

  static PipelineDraft withoutHeader(PipelineDraft draft) {
    return draft
        .with("header", "false")
        .doubting(
            "the first line looks like a record, so the file says \"header: false\"; if it is a"
                + " header, change that and name the columns after it");
  }

  Trial find() {
    PipelineDraft draft = withEscapes(withComments(finder.draftFor("csv")));
    if (!draft.has("quote")
        && 2 * lines.stream().filter(IN_SINGLE_QUOTES.asPredicate()).count()
            >= Math.max(1, lines.size() - 1)
        && lines.stream().noneMatch(line -> line.matches("(?s)(.*[,;|\t])?\".*"))) {
      draft = draft.with("quote", YamlText.value("'"));
    }
    Trial trial = tryHeader(draft);
    if (trial.hasDefect() && lines.stream().anyMatch(line -> line.contains("\\\""))) {
      trial =
          better(trial, draft.with("escape", BACKSLASH, "a quote inside a field is written \\\""));
    }
    if (trial.defectSays("quote") && !draft.has("quote")) {
      Trial unquoted =
          tryHeader(
              draft
                  .with("quote", "none", "quotes are part of the text")
                  .doubting(
                      "the quotes in these files do not enclose fields, so they are kept as text;"
                          + " if that is wrong, remove \"quote: none\""));
      // In a file that does quote its fields, one stray quote is a bad record, and no reason to
      // keep all other quotes.
      trial =
          unquoted.isBetterThan(trial) && !unquoted.hasDefect() && !hasMostlyQuotedFields(unquoted)
              ? unquoted
              : trial;
    }
    return trial;
  }

  private Trial better(Trial trial, PipelineDraft other) {
    Trial tried = tryHeader(other);
    return tried.isBetterThan(trial) ? tried : trial;
  }

  private static boolean hasMostlyQuotedFields(Trial unquoted) {
    List<String> opening =
        unquoted.goodRecords().stream()
            .flatMap(record -> record.fields().values().stream())
            .filter(value -> value.startsWith("\""))
            .toList();
    return 2 * opening.stream().filter(value -> value.matches("(?s)\"(?:[^\"]++|\"\")*+\"")).count()
        > opening.size();
  }

  private Trial tryHeader(PipelineDraft draft) {
    Trial trial = finder.tryEncodings(draft);
    boolean startsWithNull = !lines.isEmpty() && DUMPED_NULL.matcher(lines.get(0)).find();
    if (!mayLackHeader(trial) && !startsWithNull) {
      return trial;
    }
    PipelineDraft headless = withoutHeader(draft);
    // Try commas as the delimiter last, since they may be decimal marks.
    return Stream.of("tab", "\";\"", "\"|\"")
        .map(delimiter -> finder.tryEncodings(headless.with("delimiter", delimiter)))
        .filter(each -> each.sample().columns().size() > 1 && hasEvenWidth(each))
        .findFirst()
        .orElseGet(() -> finder.tryEncodings(headless));
  }

  /**
   * Without a header, no record is bad for its width. So a delimiter that is only a part of some
   * text shows as uneven rows.
   */
  private static boolean hasEvenWidth(Trial trial) {
    return 2 * trial.goodRecords().stream().filter(record -> record.fields().size() > 1).count()
        > trial.goodRecords().size();
  }

  /**
   * Lines that start with # are comments, unless one of them has as many fields as a record, and so
   * may be a header or a colour.
   */
  private PipelineDraft withComments(PipelineDraft draft) {
    Map<Boolean, List<String>> isMarked =
        lines.stream().collect(Collectors.partitioningBy(line -> line.startsWith("#")));
    List<String> marked = requireNonNull(isMarked.get(true));
    List<String> others = requireNonNull(isMarked.get(false));
    if (marked.isEmpty() || others.isEmpty()) {
      return draft;
    }
    char delimiter =
        Collections.max(
            List.of('\t', ';', '|', ','),
            Comparator.comparingLong(each -> count(each, others.get(0))));
    long width = count(delimiter, others.get(0));
    return marked.stream()
                .anyMatch(line -> count(delimiter, line) == width && !line.startsWith("# "))
            || (width > 0 && marked.stream().allMatch(line -> count(delimiter, line) == width))
        ? draft
        : draft.with("comment", YamlText.value("#"), "lines that start with this are not read");
  }

  /**
   * A backslash before t or n may also be a Windows path, so only a database's marker of NULL
   * proves that it escapes.
   */
  private PipelineDraft withEscapes(PipelineDraft draft) {
    if (lines.stream().noneMatch(line -> line.contains("\t"))
        || !lines.stream().allMatch(DUMPED_TEXT.asMatchPredicate())) {
      return draft;
    } else if (lines.stream().anyMatch(DUMPED_NULL.asPredicate()) || lines.contains("\\.")) {
      return draft
          .with("delimiter", "tab")
          .with("quote", "none")
          .with("escape", BACKSLASH, "as in a database's text dump")
          .with("nulls", YamlText.list(List.of("\\N")), "how a dump writes NULL");
    }
    return lines.stream().anyMatch(line -> line.contains("\\"))
        ? draft.doubting(
            "backslashes are kept as they are; if \\t, \\n"
                + " and \\\\ are escapes, as in a database's text dump, set escape: "
                + BACKSLASH
                + " and quote: none")
        : draft;
  }

  private static long count(char delimiter, String line) {
    return line.chars().filter(c -> c == delimiter).count();
  }
}
