package dev.txn.engine.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import dev.txn.engine.pipeline.Notation;
import dev.txn.engine.rows.values.BadValueException;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the values in the names of an input's folders, such as {@code year=2020}, as Hive and Spark
 * write them.
 */
public final class HivePartitions {
  private static final String NULL = "__HIVE_DEFAULT_PARTITION__";
  private static final Pattern ESCAPES = Pattern.compile("(?:%\\p{XDigit}{2})++");

  private HivePartitions() {}

  /** Returns each name with its value, outermost first. The value is empty for NULL. */
  public static Map<String, String> of(String path) {
    Map<String, String> values = new LinkedHashMap<>();
    String[] parts = path.split("/", -1);
    for (String folder : Arrays.copyOf(parts, parts.length - 1)) {
      int equals = folder.indexOf('=');
      if (equals > 0) {
        String value = folder.substring(equals + 1);
        values.put(
            unescape(folder.substring(0, equals)), value.equals(NULL) ? "" : unescape(value));
      }
    }
    return values;
  }

  /**
   * Returns the text that the folders give this column, if they have its field; the text is empty
   * for NULL.
   */
  public static Optional<String> valueFor(Column column, Map<String, String> folders) {
    return column.from().stream()
        .map(folders::get)
        .filter(Objects::nonNull)
        .findFirst()
        .map(value -> column.type().dataType().isNumber() ? withoutPadding(value) : value);
  }

  /** Throws unless the value is exactly one of the column's type. */
  public static void requireFits(Column column, String value, String path) {
    byte[] utf8 = value.getBytes(UTF_8);
    try {
      DataType.Category category = column.type().dataType().category();
      if (!column.guessed()
          && (category == DataType.Category.BLOB || category == DataType.Category.NESTED)) {
        throw new BadValueException("cannot have this type beside Parquet");
      } else if (!column.guessed() || column.type().kind() != ColumnType.Kind.NATIVE) {
        new ColumnParser(0, column, Notation.PLAIN, null)
            .read(utf8, 0, utf8.length, new Chunk(List.of(column), new BitSet()));
      }
    } catch (BadValueException e) {
      throw new TxnException(
          ErrorCode.INEXACT_VALUE,
          path
              + ": the folder's value \""
              + value
              + "\" for the column \""
              + column.name()
              + "\" ("
              + column.type()
              + ") "
              + e.getMessage(),
          "declare the column with a type that holds it, such as varchar");
    }
  }

  /**
   * Warns of a folder whose value is in no guessed column. A user who declares all columns has
   * chosen them.
   */
  public static Optional<String> describeUnused(String path, List<Column> columns) {
    return of(path).keySet().stream()
        .filter(
            name ->
                name.matches("\\w+")
                    && columns.stream().anyMatch(Column::guessed)
                    && columns.stream().noneMatch(column -> column.from().contains(name)))
        .findFirst()
        .map(
            name ->
                "no column has the value of \""
                    + name
                    + "\" in "
                    + path
                    + "; to get one, set \"hive_partitions: true\" in the emitter");
  }

  /** Months, days and hours are often padded to two digits, and are numbers all the same. */
  static String withoutPadding(String value) {
    return value.matches("0\\d") ? value.substring(1) : value;
  }

  // URLDecoder gets only the escapes, since it would take a plus for a space, and refuse a lone
  // percent sign.
  private static String unescape(String text) {
    return ESCAPES
        .matcher(text)
        .replaceAll(escapes -> Matcher.quoteReplacement(URLDecoder.decode(escapes.group(), UTF_8)));
  }
}
