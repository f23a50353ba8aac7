package dev.txn.plugins.formats.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.re2j.Matcher;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.text.LineSplitter;
import org.jspecify.annotations.Nullable;

/**
 * Splits lines into the named groups of a regular expression. The {@link Backtracker} tries first,
 * and RE2/J decides each line in which that finds no match.
 */
final class PatternParser implements LineSplitter.Handler {
  private final Regex regex;
  private final @Nullable Backtracker backtracker;
  private final int[] groups;
  private final NamedFields fields;
  private final RowWriter rows;
  private final String mismatch;

  /** {@code hint} is added to the reason why a line that does not match is bad. */
  PatternParser(Regex regex, String hint, RowWriter rows) {
    this.regex = regex;
    this.backtracker = BacktrackerCompiler.compile(regex).orElse(null);
    this.groups =
        regex.pattern().namedGroups().values().stream()
            .mapToInt(Integer::intValue)
            .sorted()
            .toArray();
    this.fields = new NamedFields(regex.groupNames(), rows);
    this.rows = rows;
    this.mismatch = "the line does not match \"pattern\"" + hint;
  }

  @Override
  public void line(long number, byte[] bytes, int from, int to) {
    if (backtracker != null && backtracker.find(bytes, from, to)) {
      for (int field = 0; field < groups.length; field++) {
        if (backtracker.start(groups[field]) >= 0) {
          fields.set(
              field, bytes, backtracker.start(groups[field]), backtracker.end(groups[field]));
        }
      }
    } else if (!matchWithRe2(new String(bytes, from, to - from, UTF_8))) {
      rows.reject(number, mismatch, bytes, from, to);
      return;
    }
    rows.endRow(number, bytes, from, to);
  }

  /** Given bytes, RE2/J would let ^ and $ match beside any character that is not ASCII. */
  private boolean matchWithRe2(String line) {
    Matcher match = regex.pattern().matcher(line);
    if (!match.find()) {
      return false;
    }
    for (int field = 0; field < groups.length; field++) {
      String value = match.group(groups[field]);
      if (value != null) {
        byte[] text = value.getBytes(UTF_8);
        fields.set(field, text, 0, text.length);
      }
    }
    return true;
  }
}
