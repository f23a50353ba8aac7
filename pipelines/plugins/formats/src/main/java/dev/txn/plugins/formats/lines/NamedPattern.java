package dev.txn.plugins.formats.lines;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The forms of log lines that {@code pattern} knows by name. */
enum NamedPattern {
  COMBINED,
  COMMON,
  VHOST_COMBINED,
  SYSLOG;

  static Optional<NamedPattern> of(@Nullable Regex pattern) {
    return Stream.of(values())
        .filter(each -> pattern != null && each.toString().equals(pattern.pattern().pattern()))
        .findFirst();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
