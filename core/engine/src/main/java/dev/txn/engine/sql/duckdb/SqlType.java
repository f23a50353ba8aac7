package dev.txn.engine.sql.duckdb;

import dev.txn.api.output.ResultColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Holds a parsed SQL type, from the text that DuckDB's DESCRIBE prints.
 *
 * @param name such as {@code BIGINT}, {@code DECIMAL} or {@code STRUCT}; {@code LIST} for any array
 * @param text the whole type
 * @param members of a list, struct, tuple or map; named only in a struct
 */
public record SqlType(String name, String text, List<Field> members) {
  /** A column of a result, or a member of a nested type. */
  public record Field(String name, SqlType type) {
    public ResultColumn toResultColumn() {
      return new ResultColumn(name, type.text());
    }
  }

  public static SqlType parse(String text) {
    if (text.endsWith("]")) {
      return new SqlType(
          "LIST", text, List.of(new Field("", parse(text.substring(0, text.lastIndexOf('['))))));
    }
    int open = text.indexOf('(');
    String name = open < 0 ? text : text.substring(0, open);
    List<Field> members = new ArrayList<>();
    if (open >= 0 && Set.of("STRUCT", "TUPLE", "MAP").contains(name)) {
      for (String member : split(text.substring(open + 1, text.length() - 1), ',')) {
        members.add(name.equals("STRUCT") ? named(member) : new Field("", parse(member)));
      }
    }
    return new SqlType(name, text, members);
  }

  /** Whether values of this type are written as JSON in text files. */
  public boolean isJsonAsText() {
    return new ResultColumn("", text).family().equals("JSON");
  }

  public SqlType member(int index) {
    return members.get(index).type();
  }

  private static Field named(String member) {
    String name = split(member, ' ').get(0);
    SqlType type = parse(member.substring(name.length()).strip());
    return new Field(
        name.startsWith("\"") ? name.substring(1, name.length() - 1).replace("\"\"", "\"") : name,
        type);
  }

  /** Splits at each {@code separator} that is outside all quotes and parentheses. */
  private static List<String> split(String text, char separator) {
    List<String> parts = new ArrayList<>();
    int start = 0;
    int depth = 0;
    char quote = 0;
    for (int at = 0; at < text.length(); at++) {
      char c = text.charAt(at);
      if (quote != 0) {
        quote = c == quote ? 0 : quote;
      } else if (c == '"' || c == '\'') {
        quote = c;
      } else if (c == '(' || c == ')') {
        depth += c == '(' ? 1 : -1;
      } else if (c == separator && depth == 0) {
        parts.add(text.substring(start, at).strip());
        start = at + 1;
      }
    }
    if (start < text.length()) {
      parts.add(text.substring(start).strip());
    }
    return parts;
  }
}
