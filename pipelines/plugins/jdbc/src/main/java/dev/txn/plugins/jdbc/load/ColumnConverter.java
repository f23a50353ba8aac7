package dev.txn.plugins.jdbc.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import dev.txn.plugins.jdbc.types.ColumnDefinition;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TextChecks;
import dev.txn.plugins.jdbc.types.TimeCheck;
import dev.txn.plugins.jdbc.types.TypeMapping;
import dev.txn.plugins.jdbc.types.ValueCheck;
import dev.txn.plugins.jdbc.types.ValueText;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts one column's staged values to the text that the target table takes. Databases round,
 * truncate and guess without an error, so this class refuses any value that the database would
 * change.
 */
public final class ColumnConverter {
  private static final Pattern ESCAPED_BYTE = Pattern.compile("\\\\x(\\p{XDigit}{2})");

  public final ResultColumn resultColumn;
  public final TableColumn column;
  public final boolean isKey;
  private final @Nullable Conversion conversion;
  private final List<ValueCheck> checks = new ArrayList<>();

  /** Turns staged text into the text that the database takes. */
  interface Conversion {
    String apply(String text) throws SQLException;
  }

  ColumnConverter(
      ResultColumn resultColumn, TableColumn column, @Nullable Keying keying, TypeMapping types) {
    this.resultColumn = resultColumn;
    this.column =
        column.kind() == TableColumn.Kind.ANY && !resultColumn.isNumber()
            ? column.withKind(TableColumn.Kind.TEXT, -1)
            : column;
    this.isKey = keying != null && keying.isKey(resultColumn.name());
    this.conversion = chooseConversion(types);
    checks.addAll(standardChecks(types));
    types.valueCheckFor(this.column, resultColumn).ifPresent(checks::add);
    if (keying != null
        && EnumSet.of(Merge.MIN, Merge.MAX).contains(keying.ruleOf(resultColumn.name()))) {
      types.orderCheckFor(this.column, resultColumn).ifPresent(checks::add);
    }
  }

  /** Whether the staged text can go to the database with no conversion and no check. */
  boolean isPassThrough() {
    return conversion == null && checks.isEmpty() && !isKey;
  }

  @Nullable String convert(@Nullable String text) throws SQLException {
    if (text == null) {
      if (isKey) {
        throw column.refusal("is part of the key, and cannot be NULL");
      } else if (column.definition().filling() == ColumnDefinition.Filling.REPLACES_NULL) {
        throw column.refusal(
            "would make up a value in place of NULL. If it should, leave it out in \"sql\"");
      }
      return null;
    }
    String converted = conversion == null ? text : conversion.apply(text);
    for (ValueCheck check : checks) {
      check.require(converted);
    }
    return converted;
  }

  private @Nullable Conversion chooseConversion(TypeMapping types) {
    if (resultColumn.dataType() == DataType.BLOB) {
      return ColumnConverter::hexOfBlob;
    }
    return switch (column.kind()) {
      case BINARY -> text -> isHex(text) ? text : ValueText.hex(text.getBytes(UTF_8));
      case ARRAY -> ArrayConversion.of(resultColumn, column, types);
      case INTEGER, DECIMAL, FLOAT -> {
        NumberConversion numbers = new NumberConversion(resultColumn, column, types);
        yield numbers.isRedundant() ? null : numbers;
      }
      default -> null;
    };
  }

  private List<ValueCheck> standardChecks(TypeMapping types) {
    return switch (column.kind()) {
      case DATE, TIMESTAMP, TIMESTAMPTZ -> {
        TimeCheck times = new TimeCheck(resultColumn, column);
        yield times.isRedundant() ? List.of() : List.of(times);
      }
      case TEXT -> types.keepsTimesAsText() ? List.of() : TextChecks.of(column);
      default -> List.of();
    };
  }

  private static String hexOfBlob(String text) {
    return ValueText.hex(
        ESCAPED_BYTE
            .matcher(text)
            .replaceAll(
                escape ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(escape.group(1), 16))))
            .getBytes(ISO_8859_1));
  }

  private static boolean isHex(String text) {
    return text.startsWith("\\x")
        && text.length() % 2 == 0
        && text.chars().skip(2).allMatch(HexFormat::isHexDigit);
  }
}
