package dev.txn.cli.init;

import dev.txn.cli.text.TextFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Finds the pattern of a web server's access log, and the fields that follow the usual ones. */
record AccessLogFinder(FormatFinder finder) {
  static final List<String> PATTERNS = List.of("combined", "vhost_combined", "common");

  private static final String QUOTED = "\"(?:[^\"\\\\]++|\\\\.)*+\"";

  /** The time, the request, the status and the size, which every form has. */
  private static final Pattern REQUEST =
      Pattern.compile("\\[\\d\\d/\\w{3}/\\d{4}:[^]]{8,20}] " + QUOTED + " \\S++ \\S++");

  /** A list such as nginx's {@code 0.1, 0.2} is one field. */
  private static final Pattern FIELD = Pattern.compile(QUOTED + "|\\S++(?:(?<=,) \\S++)*+");

  Trial tryPattern(String pattern) {
    Trial usual = finder.tryEncodings(finder.draftFor("lines").with("pattern", pattern));
    if (!usual.readsMostRecords()) {
      return usual;
    }
    long further =
        usual.firstLines().stream().mapToLong(AccessLogFinder::countFieldsAfterSize).max().orElse(0)
            - (pattern.equals("common") ? 0 : 2);
    if (further <= 0) {
      return usual;
    }
    List<String> names =
        LongStream.rangeClosed(1, further).mapToObj(number -> "extra" + number).toList();
    Trial named =
        finder.tryEncodings(
            usual
                .draft()
                .with(
                    "trailing_fields",
                    YamlText.list(names),
                    "rename these after the server's log format"));
    String found =
        "lines have up to "
            + TextFormat.count(further, "field")
            + " after those of a "
            + pattern
            + " log, which ";
    return named.sample().good() < usual.sample().good()
        ? usual.doubting(found + "are not read; to read them, name them in \"trailing_fields\"")
        : named.doubting(
            found
                + "\"trailing_fields\" calls "
                + String.join(", ", names)
                + "; give them better names there");
  }

  /** Reads an access log that no pattern fits as whole lines, and says why. */
  Trial tryWholeLines() {
    Trial whole = finder.tryEncodings(finder.draftFor("lines"));
    List<String> lines = whole.firstLines();
    if (2 * lines.stream().filter(REQUEST.asPredicate()).count() <= lines.size()) {
      return whole.rejected();
    }
    boolean isCommon = lines.stream().allMatch(line -> countFieldsAfterSize(line) < 2);
    return whole.doubting(
        "this looks like an access log, but no \"pattern\" fits, so each line is one column: "
            + tryPattern(isCommon ? "common" : "combined").sample().firstDefect());
  }

  private static long countFieldsAfterSize(String line) {
    Matcher request = REQUEST.matcher(line);
    return request.find() ? FIELD.matcher(line.substring(request.end())).results().count() : 0;
  }
}
