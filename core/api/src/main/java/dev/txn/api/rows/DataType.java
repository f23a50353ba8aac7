package dev.txn.api.rows;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Describes each SQL type that a column can have, without its parameters and members. Formats and
 * outputs ask this table instead of matching on DuckDB's type names. They switch over the {@link
 * Category} with no default, so the compiler finds each place that does not handle one.
 *
 * <p>A query can give any of these types. Users can declare the {@link #declarableScalars}, and
 * lists, structs and maps of them.
 */
public enum DataType {
  BOOLEAN(Category.BOOLEAN),
  TINYINT(Category.INTEGER, 3),
  SMALLINT(Category.INTEGER, 5),
  INTEGER(Category.INTEGER, 10),
  BIGINT(Category.INTEGER, 19),
  HUGEINT(Category.INTEGER, 39),
  UTINYINT(Category.INTEGER, 3),
  USMALLINT(Category.INTEGER, 5),
  UINTEGER(Category.INTEGER, 10),
  UBIGINT(Category.INTEGER, 20),
  UHUGEINT(Category.INTEGER, 39),
  DECIMAL(Category.DECIMAL, 38),
  FLOAT(Category.FLOAT),
  DOUBLE(Category.FLOAT),
  VARCHAR(Category.TEXT),
  ENUM(Category.ENUM),
  UUID(Category.UUID),
  BLOB(Category.BLOB),
  JSON(Category.JSON),
  DATE(Category.DATE),
  TIME(Category.TIME, 6),
  TIME_NS(Category.TIME, 9),
  TIMETZ(Category.TIME, 6, true),
  TIMESTAMP_S(Category.TIMESTAMP, 0),
  TIMESTAMP_MS(Category.TIMESTAMP, 3),
  TIMESTAMP(Category.TIMESTAMP, 6),
  TIMESTAMP_NS(Category.TIMESTAMP, 9),
  TIMESTAMPTZ(Category.TIMESTAMP, 6, true),
  TIMESTAMPTZ_NS(Category.TIMESTAMP, 9, true),
  INTERVAL(Category.INTERVAL),
  /** A list, or an array of a fixed size. */
  LIST(Category.NESTED),
  STRUCT(Category.NESTED),
  TUPLE(Category.NESTED),
  MAP(Category.NESTED),
  UNION(Category.NESTED),
  /** A whole number of any size. txn writes it, but does no arithmetic with it. */
  BIGNUM(Category.OTHER),
  /** Any type that is not listed here. txn handles its values as DuckDB's text. */
  OTHER(Category.OTHER);

  private static final Map<String, DataType> BY_NAME =
      new HashMap<>(Map.of("TIME WITH TIME ZONE", TIMETZ, "TIMESTAMP WITH TIME ZONE", TIMESTAMPTZ));

  static {
    for (DataType type : values()) {
      BY_NAME.put(type.name(), type);
    }
  }

  /** Groups the types that differ only in their size, their precision or their time zone. */
  public enum Category {
    BOOLEAN,
    INTEGER,
    DECIMAL,
    FLOAT,
    TEXT,
    ENUM,
    UUID,
    BLOB,
    JSON,
    DATE,
    TIME,
    TIMESTAMP,
    INTERVAL,
    NESTED,
    OTHER
  }

  private final Category category;
  private final int precision;
  private final boolean hasZone;

  DataType(Category category) {
    this(category, 0);
  }

  DataType(Category category, int precision) {
    this(category, precision, false);
  }

  DataType(Category category, int precision, boolean hasZone) {
    this.category = category;
    this.precision = precision;
    this.hasZone = hasZone;
  }

  /** Looks up a type as DuckDB spells it, such as {@code DECIMAL(18,2)} or {@code VARCHAR[]}. */
  public static DataType of(String sql) {
    if (sql.endsWith("]")) {
      return LIST;
    }
    int parameters = sql.indexOf('(');
    return BY_NAME.getOrDefault(parameters < 0 ? sql : sql.substring(0, parameters), OTHER);
  }

  /** The types without members that users can declare, in the order in which to list them. */
  public static List<DataType> declarableScalars() {
    return List.of(
        BOOLEAN,
        SMALLINT,
        INTEGER,
        BIGINT,
        HUGEINT,
        FLOAT,
        DOUBLE,
        DECIMAL,
        VARCHAR,
        BLOB,
        UUID,
        DATE,
        TIME,
        TIMESTAMP,
        TIMESTAMP_NS,
        TIMESTAMPTZ,
        JSON);
  }

  /** The group of types that this one belongs to. */
  public Category category() {
    return category;
  }

  /**
   * The most digits of an integer or a decimal, or the digits after a time's seconds; otherwise 0.
   */
  public int precision() {
    return precision;
  }

  /** Whether its values are times with a time zone. */
  public boolean hasZone() {
    return hasZone;
  }

  /** Whether its values are times that are finer than a microsecond. */
  public boolean hasNanoseconds() {
    return (category == Category.TIME || category == Category.TIMESTAMP)
        && precision > TIMESTAMP.precision;
  }

  /**
   * Whether empty text is one of its values. For any other type, a format takes empty text for
   * NULL.
   */
  public boolean canBeEmpty() {
    return this == VARCHAR || this == BLOB;
  }

  /** Whether its values are numbers. */
  public boolean isNumber() {
    return category == Category.INTEGER
        || category == Category.DECIMAL
        || category == Category.FLOAT;
  }

  /** Whether its values are whole numbers that a signed 64-bit integer holds. */
  public boolean fitsBigint() {
    return category == Category.INTEGER && precision <= BIGINT.precision;
  }

  /** Whether text files hold its values as JSON documents. */
  public boolean isWrittenAsJson() {
    return category == Category.JSON || category == Category.NESTED;
  }

  /** Whether an output, which gets each value as text, can sort the values as SQL does. */
  public boolean isOrdered() {
    return switch (category) {
      case BOOLEAN, INTEGER, DECIMAL, FLOAT, TEXT, UUID, DATE, TIMESTAMP -> true;
      case TIME -> this == TIME;
      case ENUM, BLOB, JSON, INTERVAL, NESTED, OTHER -> false;
    };
  }
}
