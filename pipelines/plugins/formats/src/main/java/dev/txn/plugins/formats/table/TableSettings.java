package dev.txn.plugins.formats.table;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.settings.SettingException;
import org.jspecify.annotations.Nullable;

/** The settings that say which rows of a table are not records. */
public interface TableSettings {
  String HEADER_DOC =
      "Whether the first record names the fields, as it does by default. If not, fields match"
          + " columns by position.";
  String SKIP_AFTER_HEADER_DOC =
      "The number of rows to leave out below the header, such as a row of units.";
  String SKIP_FOOTER_DOC =
      "The number of rows to leave out at the end, such as totals. Empty rows and comments do not"
          + " count.";

  @Nullable Boolean header();

  @Nullable Integer skip();

  int skipAfterHeader();

  int skipFooter();

  default boolean hasHeader() {
    return !Boolean.FALSE.equals(header());
  }

  /** Checks the values that a settings record is being built from. */
  static void check(
      @Nullable Boolean header,
      @Nullable Integer skip,
      int skipAfterHeader,
      int skipFooter,
      @Nullable String comment) {
    requireNotNegative("skip", requireNonNullElse(skip, 0));
    requireNotNegative("skip_after_header", skipAfterHeader);
    requireNotNegative("skip_footer", skipFooter);
    if (skipAfterHeader > 0 && Boolean.FALSE.equals(header)) {
      throw new SettingException(
          "skip_after_header", "\"skip_after_header\" needs a header", "use \"skip\" instead");
    } else if (comment != null && !comment.matches("[!-~][ -~]*")) {
      throw new SettingException(
          "comment",
          "\"comment\" must be one or more ASCII characters",
          "write it in quotes, as in comment: \"#\"");
    }
  }

  private static void requireNotNegative(String key, int rows) {
    if (rows < 0) {
      throw new SettingException(
          key, "\"" + key + "\" cannot be negative", "give a number of lines");
    }
  }
}
