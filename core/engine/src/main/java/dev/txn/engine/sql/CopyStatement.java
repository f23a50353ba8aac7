package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Encoding;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;

/** Builds every COPY, so that each encoding's traps are dealt with in one place. */
final class CopyStatement {
  private final String select;
  private final String options;

  /** The statement that writes {@code view}, which has these columns. */
  CopyStatement(String view, List<SqlType.Field> columns, Encoding encoding) {
    String values =
        switch (encoding) {
          case JSONL -> ValueText.jsonObject(columns);
          case CSV -> each(columns, ValueText::plain);
          case PARQUET -> each(columns, CopyStatement::forParquet);
        };
    select = "select " + values + " from " + view;
    options =
        switch (encoding) {
          // With no quote, the CSV writer puts each finished line out as it is.
          case JSONL -> "format csv, header false, quote '', escape '', delimiter E'\\x01'";
          case CSV -> "format csv, header true";
          case PARQUET -> "format parquet";
        };
  }

  String to(Path file) {
    return "copy (" + select + ") to " + Sql.literal(file.toString()) + " (" + options + ")";
  }

  private static String each(
      List<SqlType.Field> columns, BiFunction<String, SqlType, String> value) {
    return columns.stream()
        .map(
            column ->
                value.apply(Sql.name(column.name()), column.type())
                    + " as "
                    + Sql.name(column.name()))
        .collect(joining(", "));
  }

  private static String forParquet(String value, SqlType type) {
    String exact = exactInParquet(type);
    return exact.equals(type.text()) ? value : "cast(" + value + " as " + exact + ")";
  }

  /** The nearest type that Parquet holds without loss. The cast fails where there would be some. */
  private static String exactInParquet(SqlType type) {
    if (type.members().stream()
        .map(SqlType.Field::type)
        .allMatch(member -> exactInParquet(member).equals(member.text()))) {
      return switch (type.name()) {
        // DuckDB would write these as doubles, and every sum of bigints is one.
        case "HUGEINT", "UHUGEINT" -> "DECIMAL(38,0)";
        // Parquet's own types for these have no microseconds, and no offset.
        case "INTERVAL", "TIME WITH TIME ZONE" -> "VARCHAR";
        default -> type.text();
      };
    } else if (type.name().equals("LIST")) {
      return exactInParquet(type.member(0)) + "[]";
    }
    return type.members().stream()
        .map(
            member ->
                (member.name().isEmpty() ? "" : Sql.name(member.name()) + " ")
                    + exactInParquet(member.type()))
        .collect(joining(", ", type.name() + "(", ")"));
  }
}
