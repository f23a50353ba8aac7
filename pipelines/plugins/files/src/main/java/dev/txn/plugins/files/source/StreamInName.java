package dev.txn.plugins.files.source;

import dev.txn.api.settings.StreamPlaceholder;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.Optional;

/** Finds the text that <code>{stream}</code> stands for in the name of one file or folder. */
record StreamInName(PathMatcher before, PathMatcher after) {
  static StreamInName of(String segment) {
    int at = segment.indexOf(StreamPlaceholder.TEXT);
    return new StreamInName(
        FileSystems.getDefault().getPathMatcher("glob:" + segment.substring(0, at)),
        FileSystems.getDefault()
            .getPathMatcher("glob:" + segment.substring(at + StreamPlaceholder.TEXT.length())));
  }

  /**
   * Returns the longest text that fits, so that order_items and order_notes never become one
   * stream.
   */
  Optional<String> find(String name) {
    int start = 0;
    while (start < name.length() && !before.matches(Path.of(name.substring(0, start)))) {
      start = name.offsetByCodePoints(start, 1);
    }
    int end = name.length();
    while (end > start && !after.matches(Path.of(name.substring(end)))) {
      end = name.offsetByCodePoints(end, -1);
    }
    return end > start ? Optional.of(name.substring(start, end)) : Optional.empty();
  }
}
