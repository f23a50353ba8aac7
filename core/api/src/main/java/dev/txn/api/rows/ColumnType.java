package dev.txn.api.rows;

import java.util.List;
import java.util.Locale;

/**
 * The type of a {@link Column}.
 *
 * @param kind which type
 * @param precision all the digits of a decimal; otherwise 0
 * @param scale the digits of a decimal after its point; otherwise 0
 * @param sql the SQL text of a {@link Kind#NATIVE} type; otherwise empty
 */
public record ColumnType(Kind kind, int precision, int scale, String sql) {

  private static final int MAX_PRECISION = 38;

  /**
   * The commonest types, each with the name of the {@link DataType} that describes it. Plugins
   * switch over these constants, so there will be no more of them: {@link #dataType} tells all
   * types apart.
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
     * Any other type, such as {@code uuid} or {@code varchar[]}. A format sees it only if the user
     * has declared such a column, and passes its values on as it does all others.
     */
    NATIVE
  }

  /**
   * A field of a struct, the {@code item} of a list, or the {@code key} or {@code value} of a map.
   */
  public record Member(String name, ColumnType type) {}

  /** Checks the digits of a decimal. */
  public ColumnType {
    if (kind == Kind.DECIMAL
        && (precision < 1 || precision > MAX_PRECISION || scale < 0 || scale > precision)) {
      throw new IllegalArgumentException("decimal(p,s) with p from 1 to 38 and s from 0 to p");
    }
  }

  /** Any type but a {@link Kind#NATIVE} one, which {@link #parse} gives. */
  public ColumnType(Kind kind, int precision, int scale) {
    this(kind, precision, scale, "");
  }

  /** Any type but a decimal or a {@link Kind#NATIVE} one. */
  public static ColumnType of(Kind kind) {
    return new ColumnType(kind, 0, 0);
  }

  /**
   * Reads a type as users write it, such as {@code uuid}, {@code decimal(18,2)} or {@code
   * struct(sku varchar, cents bigint)[]}.
   *
   * @throws IllegalArgumentException with what was expected, unless users can declare the type
   */
  public static ColumnType parse(String text) {
    return ColumnTypeParser.parse(text).type();
  }

  /** The members of a list, struct or map that users can declare; none for any other type. */
  public List<Member> members() {
    try {
      return dataType().category() == DataType.Category.NESTED
          ? ColumnTypeParser.parse(sql).members()
          : List.of();
    } catch (IllegalArgumentException e) {
      // A Parquet file can have a list of a type that users cannot declare.
      return List.of();
    }
  }

  /** The types without members that this type is made of, at any depth; or else this type. */
  public List<ColumnType> scalars() {
    List<Member> members = members();
    return members.isEmpty()
        ? List.of(this)
        : members.stream().flatMap(member -> member.type().scalars().stream()).toList();
  }

  /** The description of this type. */
  public DataType dataType() {
    return kind == Kind.NATIVE
        ? DataType.of(sql.toUpperCase(Locale.ROOT))
        : DataType.valueOf(kind.name());
  }

  /** The name of the type, which is also its SQL. */
  @Override
  public String toString() {
    String name = kind == Kind.NATIVE ? sql : kind.name().toLowerCase(Locale.ROOT);
    return kind == Kind.DECIMAL ? name + "(" + precision + "," + scale + ")" : name;
  }
}
