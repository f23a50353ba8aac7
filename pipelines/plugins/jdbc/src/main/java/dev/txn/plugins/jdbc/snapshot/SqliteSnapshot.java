package dev.txn.plugins.jdbc.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.plugins.jdbc.snapshot.SourceColumn.Order;
import dev.txn.plugins.jdbc.snapshot.SourceColumn.Reading;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a SQLite file, in one read transaction. */
final class SqliteSnapshot extends SourceSnapshot {
  private static final Pattern DIGITS = Pattern.compile("\\( *(\\d\\d?) *(?:, *(\\d\\d?) *)?\\)");
  private static final char REPLACEMENT = 0xFFFD;

  SqliteSnapshot(JdbcConnection database) {
    super(database);
  }

  @Override
  public List<TableEntry> list(Predicate<String> wantsSchema) throws SQLException {
    return query(
            """
            select name, type from pragma_table_list
            where schema = 'main' and type <> 'shadow' and name not like 'sqlite!_%' escape '!'
            """)
        .stream()
        .map(
            row ->
                new TableEntry(
                    "main",
                    row.get(0),
                    true,
                    row.get(1).equals("table") ? TableEntry.Kind.TABLE : TableEntry.Kind.VIEW,
                    "",
                    ""))
        .toList();
  }

  @Override
  Map<List<String>, List<SourceColumn>> columns(List<TableEntry> entries) throws SQLException {
    // A primary key may be NULL, unless it is the rowid, which has no index.
    return byTable(
        forEach(
            entries,
            """
            select 'main', ?1, name, lower(type),
              "notnull" or (pk and not exists (select 1 from pragma_index_list(?1) where origin = 'pk'))
            from pragma_table_xinfo(?1) where hidden <> 1 order by cid
            """),
        row ->
            new SourceColumn(
                row.get(0),
                row.get(1),
                row.get(2).equals("0"),
                Order.BY_VALUE,
                readingsOf(row.get(1))));
  }

  @Override
  List<List<String>> indexColumns(List<TableEntry> entries) throws SQLException {
    List<List<String>> rows =
        forEach(
            entries,
            "select 'main', ?1, '', 'primary', name from pragma_table_xinfo(?1) where pk order by"
                + " pk");
    rows.addAll(
        forEach(
            entries,
            """
            select 'main', ?1, list.name, case when "unique" then 'unique' else 'other' end, ifnull(part.name, '')
            from pragma_index_list(?1) list, pragma_index_info(list.name) part
            where not partial and origin <> 'pk' order by list.name, seqno
            """));
    return rows;
  }

  @Override
  List<List<String>> foreignKeys(List<TableEntry> entries) throws SQLException {
    return forEach(
        entries,
        """
        select 'main', ?1, 'main', parent.name
        from pragma_foreign_key_list(?1) link join sqlite_master parent
        on parent.name = link."table" collate nocase
        """);
  }

  @Override
  public List<String> codeRunOnUpdate(TableEntry table) throws SQLException {
    return database
        .query(
            "select sql from sqlite_master where type = 'trigger' and tbl_name = ? collate nocase",
            table.name())
        .stream()
        .map(row -> row.get(0))
        .filter(Pattern.compile("(?i)\\bupdate\\s+(on|of)\\b").asPredicate())
        .toList();
  }

  /** The first read starts the transaction. */
  @Override
  public void begin() throws SQLException {
    query("select count(*) from sqlite_master");
  }

  @Override
  RowScan open(String query, List<Selected> columns) throws SQLException {
    return new Scan(database, query, columns);
  }

  /**
   * A time is text in any notation and at any offset, so only its day sorts reliably. Numbers sort
   * before all text, and are included so that they are noticed.
   */
  @Override
  public String fromTime(SourceColumn column, LocalDateTime time) {
    return fill("{} >= '" + time.minusDays(1).toLocalDate() + "' or {} <= ''", column);
  }

  @Override
  public List<String> tieBreakers(SourceTable table) {
    return table.entry().kind() == TableEntry.Kind.TABLE
        ? List.of("s._rowid_")
        : table.columns().stream().map(column -> fill("{}", column)).toList();
  }

  /** Without statistics, SQLite would walk the whole key to spare itself the sort. */
  @Override
  public String sortWithoutIndex(String value) {
    return "+" + value;
  }

  private List<List<String>> forEach(List<TableEntry> entries, String query) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    for (TableEntry entry : entries) {
      rows.addAll(database.query(query, entry.name()));
    }
    return rows;
  }

  /** A declared type is only a preference, so a column whose values do not keep to it is text. */
  private static List<Reading> readingsOf(String type) {
    Reading text = Reading.of("varchar");
    if (type.matches("(num|dec).*")) {
      IntFunction<String> misfit =
          scale ->
              "typeof({}) in ('text', 'blob') or (typeof({}) = 'real' and {} <> round({}, %s)) or abs({} * 1.0) >= 1e"
                  .formatted(scale);
      List<Reading> readings =
          new ArrayList<>(Reading.ofLooseNumber("{}", scale -> misfit.apply(scale) + (38 - scale)));
      Matcher digits = DIGITS.matcher(type);
      if (digits.find()) {
        int precision = Integer.parseInt(digits.group(1));
        int scale = Integer.parseInt(requireNonNullElse(digits.group(2), "0"));
        if (precision >= Math.max(1, scale) && precision <= 38) {
          readings.add(
              0,
              Reading.of("decimal(" + precision + "," + scale + ")")
                  .unless(misfit.apply(scale) + (precision - scale)));
        }
      }
      return readings;
    } else if (type.contains("int")) {
      return List.of(Reading.of("bigint").unless("typeof({}) not in ('integer', 'null')"), text);
    } else if (type.matches(".*(real|floa|doub).*")) {
      return List.of(Reading.of("double").unless("typeof({}) not in ('real', 'null')"), text);
    } else if (type.startsWith("bool")) {
      return List.of(Reading.of("boolean").unless("{} not in (0, 1)"), text);
    }
    return type.contains("blob") ? List.of(Reading.of("blob", "cast({} as blob)")) : List.of(text);
  }

  private static final class Scan extends ResultScan {
    Scan(JdbcConnection database, String query, List<Selected> columns) throws SQLException {
      super(database, query, columns.size());
    }

    @Override
    byte @Nullable [] read(int column) throws SQLException {
      Object value = result.getObject(column + 1);
      if (value instanceof byte[] blob) {
        return asHex(blob);
      } else if (value instanceof String text && text.indexOf(REPLACEMENT) >= 0) {
        // The driver puts U+FFFD in place of bytes that it cannot decode, which the engine must
        // see.
        return result.getBytes(column + 1);
      }
      return value == null ? null : value.toString().getBytes(UTF_8);
    }

    @Override
    public String literal(int column) throws SQLException {
      Object value = result.getObject(column + 1);
      if (value instanceof String text) {
        return text.indexOf(0) < 0 && text.indexOf(REPLACEMENT) < 0
            ? "'" + text.replace("'", "''") + "'"
            : "cast(" + bytesLiteral(result.getBytes(column + 1)) + " as text)";
      }
      return value instanceof byte[] blob
          ? bytesLiteral(blob)
          : value.toString().replace("Infinity", "9e999");
    }
  }
}
