package dev.txn.api.output;

import dev.txn.api.settings.SettingException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Describes a keyed output, which holds one row for each key across transactions. The engine merges
 * the rows within a transaction, so a delivery has each key once. Names are in lower case, since
 * SQL ignores case.
 *
 * @param key the columns that tell rows apart
 * @param merge the rule of each other column, except columns with the default, {@link Merge#LAST}
 * @param nullIsKey if false, rows with NULL in their key are not merged, and are left, for the
 *     committer to refuse
 */
public record Keying(List<String> key, Map<String, Merge> merge, boolean nullIsKey) {
  /**
   * Normalizes {@code key} and {@code merge}, so that equal rules compare equal.
   *
   * @throws SettingException if they contradict each other
   */
  public Keying {
    key = key.stream().map(Keying::lowerCase).toList();
    if (key.isEmpty() || Set.copyOf(key).size() < key.size()) {
      throw new SettingException(
          "key",
          "\"key\" must name at least one column, and each once",
          "write it as in [user_id]");
    }
    Map<String, Merge> rules = new TreeMap<>();
    for (Map.Entry<String, Merge> rule : merge.entrySet()) {
      if (key.contains(lowerCase(rule.getKey()))) {
        throw new SettingException(
            "merge",
            "\"" + rule.getKey() + "\" is part of the key, and cannot be merged",
            "leave it out of \"merge\"");
      } else if (rule.getValue() != Merge.LAST) {
        rules.put(lowerCase(rule.getKey()), rule.getValue());
      }
    }
    merge = Collections.unmodifiableMap(rules);
  }

  /** A keying under which NULL is a key like any other. */
  public Keying(List<String> key, Map<String, Merge> merge) {
    this(key, merge, true);
  }

  /** Whether the column is part of the key. */
  public boolean isKey(String column) {
    return key.contains(lowerCase(column));
  }

  /** The merge rule of a column that is not part of the key. */
  public Merge ruleOf(String column) {
    return merge.getOrDefault(lowerCase(column), Merge.LAST);
  }

  @Override
  public String toString() {
    return "key "
        + key
        + (merge.isEmpty() ? "" : " and merge " + merge.toString().replace("=", ": "));
  }

  private static String lowerCase(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
