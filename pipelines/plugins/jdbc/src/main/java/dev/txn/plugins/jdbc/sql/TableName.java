package dev.txn.plugins.jdbc.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table, with its schema or database if one is named. Both are used exactly as they are spelt.
 */
public record TableName(@Nullable String schema, String name) {
  /** Reads {@code orders} or {@code sales.orders}. */
  public static TableName parse(String text) {
    Matcher parts = Pattern.compile("(?:([^.\\x00]{1,128})\\.)?([^.\\x00]{1,128})").matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("a table's name, such as orders or sales.orders");
    }
    return new TableName(parts.group(1), parts.group(2));
  }

  /** Another table in the same schema. */
  public TableName sibling(String other) {
    return new TableName(schema, other);
  }

  /** Returns the qualified name as SQL, quoted for the dialect. */
  public String toSql(Dialect dialect) {
    return (schema == null ? "" : dialect.quoteTablePart(schema) + ".")
        + dialect.quoteTablePart(name);
  }

  /** Returns an index name that is unique to this table, and short enough for any database. */
  String indexName() {
    return "txn_index_"
        + HexFormat.of()
            .toHexDigits(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).getMostSignificantBits());
  }

  @Override
  public String toString() {
    return (schema == null ? "" : schema + ".") + name;
  }
}
