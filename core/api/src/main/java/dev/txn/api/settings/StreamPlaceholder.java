package dev.txn.api.settings;

import java.util.HexFormat;

/** Finds and fills in {@code {stream}}, which stands for a stream's name in a setting. */
public final class StreamPlaceholder {
  /** The placeholder as users write it. */
  public static final String TEXT = "{stream}";

  private StreamPlaceholder() {}

  /** Whether the setting has the placeholder. */
  public static boolean isIn(String setting) {
    return setting.contains(TEXT);
  }

  /** Fills in a value, which the caller has made safe for the place that the setting goes to. */
  public static String fill(String setting, String value) {
    return setting.replace(TEXT, value);
  }

  /**
   * Spells a stream's name as one segment of a path. Slashes, backslashes, control characters,
   * {@code %}, {@code =} and a dot in front become {@code %XX}, so that the result is never hidden,
   * outside its folder, taken for a partition, or the same for two names.
   */
  public static String asFileName(String stream) {
    StringBuilder name = new StringBuilder();
    for (int at = 0; at < stream.length(); at++) {
      char c = stream.charAt(at);
      if (c < ' ' || c == 0x7F || "/\\%=".indexOf(c) >= 0 || (c == '.' && at == 0)) {
        name.append('%').append(HexFormat.of().withUpperCase().toHexDigits((byte) c));
      } else {
        name.append(c);
      }
    }
    return name.toString();
  }
}
