package dev.txn.cli.logging;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.logging.Level;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses the value of {@code TXN_LOG}, such as {@code info,org.apache.kafka=debug}. */
final class LogLevels {
  /** The name of the logger that all others inherit their level from. */
  static final String ROOT = "";

  private static final Pattern ITEM = Pattern.compile("(?:([\\w$-][\\w$.-]*)=)?(\\w+)");

  private static final Map<String, Level> LEVELS =
      Map.of(
          "off",
          Level.OFF,
          "error",
          Level.SEVERE,
          "warn",
          Level.WARNING,
          "info",
          Level.INFO,
          "debug",
          Level.FINE,
          "trace",
          Level.ALL);

  /**
   * These loggers print traffic in hexadecimal, or pieces of traffic or of a URL, in which a secret
   * cannot be recognized. Java's own include those of its HTTP clients and of TLS.
   */
  private static final List<String> ALWAYS_OFF =
      List.of(
          "java",
          "javax",
          "jdk",
          "sun",
          "org.apache.hc.client5.http.wire",
          "org.mariadb.jdbc.client.socket",
          "org.postgresql.Driver");

  private LogLevels() {}

  /** Returns the level of each logger, by its name. Of two items for one logger, the later wins. */
  static Map<String, Level> parse(String text) {
    Map<String, Level> levels = new HashMap<>();
    levels.put(ROOT, Level.OFF);
    ALWAYS_OFF.forEach(logger -> levels.put(logger, Level.OFF));
    for (String item : text.split(",", -1)) {
      if (!item.isBlank()) {
        addItem(item.strip(), levels);
      }
    }
    return levels;
  }

  /** Returns the word that {@code TXN_LOG} has for a line's level. */
  static String nameOf(Level level) {
    return Stream.of("error", "warn", "info", "debug")
        .filter(name -> level.intValue() >= requireNonNull(LEVELS.get(name)).intValue())
        .findFirst()
        .orElse("trace");
  }

  private static void addItem(String item, Map<String, Level> levels) {
    Matcher parts = ITEM.matcher(item);
    Level level = parts.matches() ? LEVELS.get(parts.group(2).toLowerCase(Locale.ROOT)) : null;
    if (level == null) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "TXN_LOG has \"" + item + "\", which is neither LEVEL nor LOGGER=LEVEL",
          "write it like TXN_LOG=info,org.apache.kafka=debug; the levels are off, error, warn,"
              + " info, debug and trace");
    }
    String logger = requireNonNullElse(parts.group(1), ROOT);
    if (!level.equals(Level.OFF)
        && ALWAYS_OFF.stream().anyMatch(off -> (logger + ".").startsWith(off + "."))) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "TXN_LOG cannot turn on "
              + logger
              + ", since txn could not mask the secrets in its lines",
          "remove \"" + item + "\"");
    }
    levels.put(logger, level);
  }
}
