package dev.txn.api.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the names of types, as users write them and as DuckDB prints them. */
final class ColumnTypeParser {
  private static final int MAX_DEPTH = 16;
  private static final Pattern SCALAR =
      Pattern.compile(
          "\\s*(\\w+(?:\\s+\\w+){0,3})\\s*(?:\\(\\s*(\\d{1,2})\\s*(?:,\\s*(\\d{1,2})\\s*)?\\))?");
  private static final Pattern OPEN = Pattern.compile("(?i)\\s*(struct|map)\\s*\\(");
  private static final Pattern FIELD =
      Pattern.compile("\\s*(?:\"((?:[^\"\\x00]|\"\")++)\"|([\\p{L}_][\\p{L}\\p{N}_]*+)\\s)");
  private static final Pattern BRACKETS = Pattern.compile("\\s*\\[\\s*]");
  private static final Pattern COMMA = Pattern.compile("\\s*,");
  private static final Pattern CLOSE = Pattern.compile("\\s*\\)");
  private static final Map<String, String> ALIASES =
      Map.ofEntries(
          Map.entry("bool", "boolean"),
          Map.entry("int2", "smallint"),
          Map.entry("int", "integer"),
          Map.entry("int4", "integer"),
          Map.entry("int8", "bigint"),
          Map.entry("long", "bigint"),
          Map.entry("real", "float"),
          Map.entry("float4", "float"),
          Map.entry("float8", "double"),
          Map.entry("double precision", "double"),
          Map.entry("text", "varchar"),
          Map.entry("string", "varchar"),
          Map.entry("character varying", "varchar"),
          Map.entry("bytea", "blob"),
          Map.entry("time without time zone", "time"),
          Map.entry("datetime", "timestamp"),
          Map.entry("timestamp without time zone", "timestamp"),
          Map.entry("timestamp with time zone", "timestamptz"),
          Map.entry("jsonb", "json"));

  private final String text;
  private int at;

  /** A type, its direct members, and how many levels of members it has. */
  record Parsed(ColumnType type, List<ColumnType.Member> members, int depth) {}

  private ColumnTypeParser(String text) {
    this.text = text;
  }

  /** Throws {@link IllegalArgumentException} with what was expected, if the text is no type. */
  static Parsed parse(String text) {
    ColumnTypeParser parser = new ColumnTypeParser(text);
    Parsed parsed = parser.readType(0);
    if (!text.substring(parser.at).isBlank()) {
      throw unknownType();
    }
    return parsed;
  }

  private Parsed readType(int levelsAbove) {
    requireDepth(levelsAbove);
    Matcher open = OPEN.matcher(text);
    Parsed parsed;
    if (!accept(open)) {
      parsed = new Parsed(readScalar(), List.of(), 0);
    } else if (open.group(1).equalsIgnoreCase("map")) {
      parsed = readMap(levelsAbove + 1);
    } else {
      parsed = readStruct(levelsAbove + 1);
    }
    while (accept(BRACKETS.matcher(text))) {
      parsed =
          new Parsed(
              named(parsed.type() + "[]"),
              List.of(new ColumnType.Member("item", parsed.type())),
              parsed.depth() + 1);
      requireDepth(levelsAbove + parsed.depth());
    }
    return parsed;
  }

  private Parsed readMap(int levels) {
    String expected = "a map such as map(varchar, bigint)";
    Parsed key = readType(levels);
    require(accept(COMMA.matcher(text)), expected);
    Parsed value = readType(levels);
    require(accept(CLOSE.matcher(text)), expected);
    require(
        !key.type().dataType().isWrittenAsJson(), "a map whose keys are neither json nor nested");
    return new Parsed(
        named("map(" + key.type() + ", " + value.type() + ")"),
        List.of(
            new ColumnType.Member("key", key.type()), new ColumnType.Member("value", value.type())),
        value.depth() + 1);
  }

  private Parsed readStruct(int levels) {
    String expected = "a struct such as struct(sku varchar, \"unit price\" bigint)";
    List<ColumnType.Member> fields = new ArrayList<>();
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    StringJoiner sql = new StringJoiner(", ", "struct(", ")");
    int depth = 0;
    do {
      Matcher field = FIELD.matcher(text);
      require(accept(field), expected);
      String name = field.group(1) == null ? field.group(2) : field.group(1).replace("\"\"", "\"");
      require(names.add(name), "a struct whose fields have different names, whatever their case");
      Parsed member = readType(levels);
      fields.add(new ColumnType.Member(name, member.type()));
      // The text of a type is used as SQL, where a bare name might be a keyword.
      sql.add("\"" + name.replace("\"", "\"\"") + "\" " + member.type());
      depth = Math.max(depth, member.depth());
    } while (accept(COMMA.matcher(text)));
    require(accept(CLOSE.matcher(text)), expected);
    return new Parsed(named(sql.toString()), List.copyOf(fields), depth + 1);
  }

  private ColumnType readScalar() {
    Matcher scalar = SCALAR.matcher(text);
    if (!accept(scalar)) {
      throw unknownType();
    }
    String written = scalar.group(1).toLowerCase(Locale.ROOT).replaceAll("\\s+", " ");
    String name = ALIASES.getOrDefault(written, written);
    if (scalar.group(2) != null) {
      if (!name.equals("decimal") && !name.equals("numeric")) {
        throw unknownType();
      }
      int scale = scalar.group(3) == null ? 0 : Integer.parseInt(scalar.group(3));
      return new ColumnType(ColumnType.Kind.DECIMAL, Integer.parseInt(scalar.group(2)), scale);
    } else if (name.equals("numeric")) {
      // SQL leaves these digits to the database. This choice holds most amounts and rates, and a
      // value that it does not hold is refused, not rounded.
      return new ColumnType(ColumnType.Kind.DECIMAL, 38, 9);
    } else if (DataType.declarableScalars().stream()
        .noneMatch(type -> type.name().equalsIgnoreCase(name))) {
      throw unknownType();
    }
    for (ColumnType.Kind kind : ColumnType.Kind.values()) {
      if (kind.name().equalsIgnoreCase(name)) {
        return ColumnType.of(kind);
      }
    }
    return named(name);
  }

  private static ColumnType named(String sql) {
    return new ColumnType(ColumnType.Kind.NATIVE, 0, 0, sql);
  }

  private boolean accept(Matcher token) {
    boolean found = token.region(at, text.length()).lookingAt();
    if (found) {
      at = token.end();
    }
    return found;
  }

  private static void requireDepth(int depth) {
    require(depth <= MAX_DEPTH, "a type that is nested at most " + MAX_DEPTH + " deep");
  }

  private static void require(boolean holds, String expected) {
    if (!holds) {
      throw new IllegalArgumentException(expected);
    }
  }

  private static IllegalArgumentException unknownType() {
    StringJoiner choices =
        new StringJoiner(", ", "one of ", ", TYPE[], struct(NAME TYPE, ...), map(TYPE, TYPE)");
    for (DataType type : DataType.declarableScalars()) {
      choices.add(type == DataType.DECIMAL ? "decimal(p,s)" : type.name().toLowerCase(Locale.ROOT));
    }
    return new IllegalArgumentException(choices.toString());
  }
}
