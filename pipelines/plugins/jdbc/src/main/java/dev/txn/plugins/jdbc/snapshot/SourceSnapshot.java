package dev.txn.plugins.jdbc.snapshot;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.sql.ConnectionSettings;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a source database, which from {@link #begin} to {@link #end} sees the rows of
 * one moment. A subclass holds all the SQL that is special to its database. In every query the
 * table has the alias {@code s}.
 */
public abstract class SourceSnapshot implements AutoCloseable {
  final JdbcConnection database;

  /** A column as it is selected. */
  public record Selected(SourceColumn column, SourceColumn.Reading reading) {}

  /** A number of rows, and a digest that changes if any of them is written. */
  public record Fingerprint(long rows, String digest) {}

  SourceSnapshot(JdbcConnection database) {
    this.database = database;
  }

  /** Whether txn can read the catalog of the database that the URL names. */
  public static boolean supports(String url) {
    return url.matches("(?s)jdbc:(postgresql|mariadb|mysql|sqlite):.*");
  }

  /** Does not connect yet. */
  public static SourceSnapshot of(ConnectionSettings login, PluginContext context) {
    JdbcConnection database = new JdbcConnection(login, context, false);
    if (login.url().startsWith("jdbc:postgresql:")) {
      return new PostgresSnapshot(database);
    }
    return database.isFile() ? new SqliteSnapshot(database) : new MariaDbSnapshot(database);
  }

  public final JdbcConnection database() {
    return database;
  }

  /**
   * Lists the tables and views, without partitions and those of the system. Where a schema is a
   * database of its own, it lists the default one and those that {@code wantsSchema} accepts.
   */
  public abstract List<TableEntry> list(Predicate<String> wantsSchema) throws SQLException;

  /** Whether a schema is a database of its own, as in MySQL. */
  public boolean schemasAreDatabases() {
    return false;
  }

  /** Throws if a table that {@link #list} lacks may only be hidden, for lack of rights. */
  public void requireNotHidden(@Nullable String schema, String name) throws SQLException {}

  /** Describes the tables, with a few queries for all of them. */
  public final List<SourceTable> describe(List<TableEntry> entries) throws SQLException {
    if (entries.isEmpty()) {
      return List.of();
    }
    Map<List<String>, List<SourceColumn>> columns = columns(entries);
    Map<List<String>, List<List<String>>> indexes = byTable(indexColumns(entries), row -> row);
    Map<List<String>, List<List<String>>> parents = byTable(foreignKeys(entries), row -> row);
    return entries.stream()
        .map(
            entry ->
                assemble(
                    entry,
                    columns.getOrDefault(entry.id(), List.of()),
                    indexes.getOrDefault(entry.id(), List.of()),
                    parents.getOrDefault(entry.id(), List.of())))
        .toList();
  }

  /** Returns the columns of each table in order, by {@link TableEntry#id}. */
  abstract Map<List<String>, List<SourceColumn>> columns(List<TableEntry> entries)
      throws SQLException;

  /**
   * Returns a row for each column of each index, in order: schema, table, index, its role ({@code
   * primary}, {@code unique} or {@code other}) and column, which is empty for an expression.
   */
  abstract List<List<String>> indexColumns(List<TableEntry> entries) throws SQLException;

  /** Returns a row for each foreign key: schema, table, and the schema and table of its parent. */
  abstract List<List<String>> foreignKeys(List<TableEntry> entries) throws SQLException;

  /** Returns the source code of what runs at each update of a row, such as a trigger. */
  public abstract List<String> codeRunOnUpdate(TableEntry table) throws SQLException;

  /** Takes the snapshot. */
  public abstract void begin() throws SQLException;

  /** Returns the name by which other connections can {@link #join} this snapshot, if they can. */
  public Optional<String> export() throws SQLException {
    return Optional.empty();
  }

  /** As {@link #begin}, with the snapshot that another connection has exported. */
  public void join(String exported) throws SQLException {
    throw new UnsupportedOperationException("this database cannot share a snapshot");
  }

  /**
   * Releases the locks on the tables that were read, if the database can keep the snapshot without
   * them.
   */
  public void releaseTables() throws SQLException {}

  public final void end() throws SQLException {
    database.connection().rollback();
  }

  /** Selects columns of a table. {@code clauses} follow the FROM clause. */
  public final RowScan scan(TableEntry table, List<Selected> columns, String clauses)
      throws SQLException {
    return open(
        columns.stream()
            .map(each -> fill(each.reading().select(), each.column()))
            .collect(joining(", ", "select ", " from " + from(table) + " " + clauses)),
        columns);
  }

  abstract RowScan open(String query, List<Selected> columns) throws SQLException;

  /** Counts the rows that meet a condition, and stops at {@code limit}. */
  public final long count(TableEntry table, String condition, long limit) throws SQLException {
    return Long.parseLong(
        query(
                "select count(*) from (select 1 as one from "
                    + from(table)
                    + " where "
                    + condition
                    + " limit "
                    + limit
                    + ") counted")
            .get(0)
            .get(0));
  }

  /** Returns empty if the database cannot make a fingerprint much faster than it sends the rows. */
  public Optional<Fingerprint> fingerprint(TableEntry table, String condition) throws SQLException {
    return Optional.empty();
  }

  /** Returns the table as it stands after FROM. */
  String from(TableEntry table) {
    return database.dialect().quote(table.schema())
        + "."
        + database.dialect().quote(table.name())
        + " s";
  }

  /** Puts a column in the place of each {@code {}}. */
  public final String fill(String template, SourceColumn column) {
    return template.replace("{}", "s." + database.dialect().quote(column.name()));
  }

  /**
   * Returns the condition that some values together are {@code <}, {@code >} or {@code >=} the
   * literals.
   */
  public String compare(List<String> values, String operator, List<String> literals) {
    return "("
        + String.join(", ", values)
        + ") "
        + operator
        + " ("
        + String.join(", ", literals)
        + ")";
  }

  /** Returns a condition that all the times from {@code time} on meet, and few others. */
  public String fromTime(SourceColumn column, LocalDateTime time) {
    return fill("{} >= '" + time.toString().replace('T', ' ') + "'", column);
  }

  /** Returns the conditions under which a column holds no value, though it is not NULL. */
  public List<String> placeholderConditions(SourceColumn column) {
    return List.of();
  }

  /** Whether a date may have zero as its year, month or day. */
  public boolean hasZeroDates() {
    return false;
  }

  /** Returns what to sort by, so that rows with no key come in the same order each time. */
  public abstract List<String> tieBreakers(SourceTable table);

  /** Returns a term of ORDER BY for a query that should find its rows by another index. */
  public String sortWithoutIndex(String value) {
    return value;
  }

  @Override
  public final void close() {
    database.close();
  }

  /** Runs a query that has no parameters, though its literals may hold a question mark. */
  final List<List<String>> query(String sql) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    try (Statement statement = database.connection().createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      String[] row = new String[result.getMetaData().getColumnCount()];
      while (result.next()) {
        for (int i = 0; i < row.length; i++) {
          row[i] = requireNonNullElse(result.getString(i + 1), "");
        }
        rows.add(List.of(row));
      }
    }
    return rows;
  }

  final void execute(String sql) throws SQLException {
    try (Statement statement = database.connection().createStatement()) {
      statement.execute(sql);
    }
  }

  /** Groups rows by their first two values, a schema and a table, and converts the other values. */
  static <T> Map<List<String>, List<T>> byTable(
      List<List<String>> rows, Function<List<String>, T> convert) {
    Map<List<String>, List<T>> grouped = new HashMap<>();
    for (List<String> row : rows) {
      grouped
          .computeIfAbsent(row.subList(0, 2), table -> new ArrayList<>())
          .add(convert.apply(row.subList(2, row.size())));
    }
    return grouped;
  }

  private static SourceTable assemble(
      TableEntry entry,
      List<SourceColumn> columns,
      List<List<String>> indexColumns,
      List<List<String>> parents) {
    Map<List<String>, List<String>> indexes = new LinkedHashMap<>();
    indexColumns.forEach(
        row ->
            indexes.computeIfAbsent(row.subList(0, 2), index -> new ArrayList<>()).add(row.get(2)));
    List<String> notNull =
        columns.stream().filter(column -> !column.isNullable()).map(SourceColumn::name).toList();
    List<String> key = List.of();
    Set<String> indexed = new HashSet<>();
    for (Map.Entry<List<String>, List<String>> index : indexes.entrySet()) {
      String role = index.getKey().get(1);
      if (role.equals("primary")
          || (key.isEmpty() && role.equals("unique") && notNull.containsAll(index.getValue()))) {
        key = index.getValue();
      }
      indexed.add(index.getValue().get(0));
    }
    boolean isKeyVisible = columns.stream().map(SourceColumn::name).toList().containsAll(key);
    return new SourceTable(
        entry, columns, isKeyVisible ? key : List.of(), indexed, Set.copyOf(parents));
  }

  /** Closes the connection, and translates the driver's exception. */
  public TxnException translate(SQLException e) {
    return database.closeAndTranslate(e, false);
  }
}
