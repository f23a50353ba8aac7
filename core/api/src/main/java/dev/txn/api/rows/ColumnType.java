package dev.txn.api.rows;

import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The type of a {@link Column}.
 *
 * @param kind which type
 * @param precision all the digits of a decimal; otherwise 0
 * @param scale the digits of a decimal after its point; otherwise 0
 * @param sql the SQL text of a {@link Kind#NATIVE} type; otherwise empty
 */
public record ColumnType(Kind kind, int precision, int scale, String sql) {
  private static final Pattern DECIMAL =
      Pattern.compile("decimal ?\\( *(\\d{1,2}) *(?:, *(\\d{1,2}) *)?\\)");
  private static final int MAX_PRECISION = 38;
  private static final Map<String, String> ALIASES =
      Map.ofEntries(
          Map.entry("bool", "boolean"),
          Map.entry("int", "integer"),
          Map.entry("int4", "integer"),
          Map.entry("int8", "bigint"),
          Map.entry("long", "bigint"),
          Map.entry("float8", "double"),
          Map.entry("double precision", "double"),
          Map.entry("text", "varchar"),
          Map.entry("string", "varchar"),
          Map.entry("character varying", "varchar"),
          Map.entry("datetime", "timestamp"),
          Map.entry("timestamp without time zone", "timestamp"),
          Map.entry("timestamp with time zone", "timestamptz"),
          Map.entry("jsonb", "json"),
          // SQL leaves these digits to the database. This choice holds most amounts and rates, and
          // a value that it does not hold is refused, not rounded.
          Map.entry("numeric", "decimal(38,9)"));

  /**
   * The types that users can declare. Each has the name of the {@link DataType} that describes it.
   */
  public enum Kind {
    BOOLEAN,
    INTEGER,
    BIGINT,
    HUGEINT,
    DOUBLE,
    DECIMAL,
    VARCHAR,
    DATE,
    TIMESTAMP,
    TIMESTAMPTZ,
    JSON,
    /**
     * Any other type that a Parquet file has. Users cannot declare it, and a format never sees it.
     */
    NATIVE
  }

  /** Checks the digits of a decimal. */
  public ColumnType {
    if (kind == Kind.DECIMAL
        && (precision < 1 || precision > MAX_PRECISION || scale < 0 || scale > precision)) {
      throw new IllegalArgumentException("decimal(p,s) with p from 1 to 38 and s from 0 to p");
    }
  }

  /** A type that users can declare. */
  public ColumnType(Kind kind, int precision, int scale) {
    this(kind, precision, scale, "");
  }

  /** Any type but a decimal. */
  public static ColumnType of(Kind kind) {
    return new ColumnType(kind, 0, 0);
  }

  /** Reads a type as users write it, such as {@code bigint} or {@code decimal(18,2)}. */
  public static ColumnType parse(String text) {
    String name = withoutAlias(text.strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", " "));
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      int scale = decimal.group(2) == null ? 0 : Integer.parseInt(decimal.group(2));
      return new ColumnType(Kind.DECIMAL, Integer.parseInt(decimal.group(1)), scale);
    }
    StringJoiner choices = new StringJoiner(", ", "one of ", "");
    for (Kind kind : Kind.values()) {
      if (kind == Kind.NATIVE) {
        continue;
      } else if (kind.name().equalsIgnoreCase(name)) {
        return of(kind);
      }
      choices.add(kind == Kind.DECIMAL ? "decimal(p,s)" : of(kind).toString());
    }
    throw new IllegalArgumentException(choices.toString());
  }

  private static String withoutAlias(String name) {
    return ALIASES.getOrDefault(name, name.replaceFirst("^numeric", "decimal"));
  }

  /** The description of this type. */
  public DataType dataType() {
    return kind == Kind.NATIVE ? DataType.of(sql) : DataType.valueOf(kind.name());
  }

  @Override
  public String toString() {
    String name = kind == Kind.NATIVE ? sql : kind.name().toLowerCase(Locale.ROOT);
    return kind == Kind.DECIMAL ? name + "(" + precision + "," + scale + ")" : name;
  }
}
