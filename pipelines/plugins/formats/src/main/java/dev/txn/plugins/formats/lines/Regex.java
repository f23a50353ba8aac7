package dev.txn.plugins.formats.lines;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.List;
import java.util.Map;

/** A regular expression in RE2's syntax, whose matching takes linear time whatever the line. */
public record Regex(Pattern pattern) {
  public static Regex parse(String text) {
    try {
      return new Regex(Pattern.compile(text, Pattern.DOTALL));
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          "a regular expression without lookaround or backreferences: " + e.getDescription(), e);
    }
  }

  /** The names of its groups, in their order. */
  List<String> groupNames() {
    return pattern.namedGroups().entrySet().stream()
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .toList();
  }
}
