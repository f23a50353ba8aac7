package dev.txn.api.settings;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Chooses names by a list such as {@code [orders, "log_*", "!log_tmp"]}. In an item, {@code *}
 * stands for any text and {@code ?} for one character. A name is chosen if some item matches it and
 * no item that starts with {@code !} does. A list of only such items starts from all names.
 */
public record NameFilter(List<String> items) {
  /** Chooses every name. */
  public static final NameFilter ALL = new NameFilter(List.of("*"));

  /** Copies the list. */
  public NameFilter {
    items = List.copyOf(items);
  }

  /**
   * Whether a thing is chosen that goes by any of these names, such as a table with and without its
   * schema.
   */
  public boolean accepts(String... names) {
    boolean isIncluded = !items.isEmpty() && items.stream().allMatch(item -> item.startsWith("!"));
    for (String item : items) {
      boolean excludes = item.startsWith("!");
      if (Stream.of(names).anyMatch(name -> matches(item.substring(excludes ? 1 : 0), name))) {
        if (excludes) {
          return false;
        }
        isIncluded = true;
      }
    }
    return isIncluded;
  }

  /** The items that include exactly one name, and so must be found. */
  public List<String> plainNames() {
    return items.stream().filter(item -> !item.matches("(?s)!.*|.*[*?].*")).toList();
  }

  // A regular expression could take exponential time over several stars.
  private static boolean matches(String glob, String name) {
    int[] pattern = glob.codePoints().toArray();
    int[] text = name.codePoints().toArray();
    int inPattern = 0;
    int lastStar = -1;
    int takenByStar = 0;
    int inText = 0;
    while (inText < text.length) {
      if (inPattern < pattern.length && pattern[inPattern] == '*') {
        lastStar = inPattern++;
        takenByStar = inText;
      } else if (inPattern < pattern.length
          && (pattern[inPattern] == '?' || pattern[inPattern] == text[inText])) {
        inPattern++;
        inText++;
      } else if (lastStar >= 0) {
        inPattern = lastStar + 1;
        inText = ++takenByStar;
      } else {
        return false;
      }
    }
    return Arrays.stream(pattern).skip(inPattern).allMatch(rest -> rest == '*');
  }
}
