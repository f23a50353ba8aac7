package dev.txn.plugins.jdbc.types;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses a date or a time that its column would round, or that the database would guess at. */
public record TimeCheck(ResultColumn resultColumn, TableColumn column) implements ValueCheck {
  private static final int MICROSECONDS = 6;

  private static final Pattern YEAR_FIRST =
      Pattern.compile(
          "(?:\\d{4,6}[-/]\\d\\d?[-/]\\d\\d?|\\d{8})(?:[T"
              + " ](?<clock>[\\d:]+)(?:\\.(?<fraction>\\d*?)0*)?)?"
              + " ?(?:Z|UTC|GMT|BC|[-+]00:?0*|(?<offset>[-+][\\d:]+|[A-Za-z_/]+))?(?: BC)?");

  /** A month's name and a whole year leave nothing to guess, as in 31 Jan 2026. */
  private static final Pattern NAMED_MONTH =
      Pattern.compile(
          "(?i)(?=.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(?=.*(?<![-+\\d])\\d{4}\\b)[^.]*");

  /** Whether every value of the given type arrives unchanged. */
  public boolean isRedundant() {
    DataType type = resultColumn.dataType();
    return type == DataType.DATE
        || (type.category() == DataType.Category.TIMESTAMP
            && !type.hasNanoseconds()
            && column.kind() != TableColumn.Kind.DATE
            && column.scale() >= MICROSECONDS);
  }

  @Override
  public void require(String text) throws SQLException {
    Matcher time = YEAR_FIRST.matcher(text.strip());
    if (!time.matches()) {
      if (!isUnambiguous(text)) {
        throw column.refusal(
            "takes a date with the year first, and not "
                + text
                + ". Convert it with strptime() in \"sql\"");
      }
    } else if (isRounded(time)) {
      throw column.refusal("would round " + text);
    } else if (time.group("offset") != null && column.kind() != TableColumn.Kind.TIMESTAMPTZ) {
      throw column.refusal("would drop the offset of " + text);
    }
  }

  private boolean isRounded(Matcher time) {
    int digits = requireNonNullElse(time.group("fraction"), "").length();
    return column.kind() == TableColumn.Kind.DATE
        ? digits > 0 || !requireNonNullElse(time.group("clock"), "").matches("[0:]*")
        : digits > column.scale();
  }

  private boolean isUnambiguous(String text) {
    return text.matches("-?infinity")
        || (NAMED_MONTH.matcher(text).matches()
            && (column.kind() == TableColumn.Kind.TIMESTAMPTZ || !text.contains(":")));
  }
}
