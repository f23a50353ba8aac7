package dev.txn.api.rows;

import java.util.Locale;
import java.util.regex.Pattern;

/** Decides which names in headers count as the same field. */
public final class FieldNames {
  private static final Pattern SEPARATORS = Pattern.compile("[\\s\\p{Z}_-]+");

  private FieldNames() {}

  /** Returns the name in lower case, without spaces, underscores and hyphens. */
  public static String normalize(String name) {
    return SEPARATORS.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
  }
}
