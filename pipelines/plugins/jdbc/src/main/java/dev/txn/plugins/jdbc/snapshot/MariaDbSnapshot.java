package dev.txn.plugins.jdbc.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.snapshot.SourceColumn.Order;
import dev.txn.plugins.jdbc.snapshot.SourceColumn.Reading;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads MariaDB and MySQL, in a snapshot of InnoDB. */
final class MariaDbSnapshot extends SourceSnapshot {
  private static final Set<String> SYSTEM_SCHEMAS =
      Set.of("information_schema", "mysql", "performance_schema", "sys");
  private static final int NO_SUCH_TABLE = 1146;
  private static final int NO_SUCH_DATABASE = 1049;
  private static final int DEFINITION_CHANGED = 1412;

  /**
   * Without "+ 0", a bit column would arrive as bytes, and a zerofill column with leading zeros.
   */
  private static final String AS_NUMBER = "{} + 0";

  /** The server prints a float with only six digits. Adding zero would lose the sign of -0.0. */
  private static final String AS_DOUBLE = "{} * 1e0";

  private static final String AS_TEXT = "cast({} as char)";

  MariaDbSnapshot(JdbcConnection database) {
    super(database);
  }

  @Override
  public boolean schemasAreDatabases() {
    return true;
  }

  @Override
  public List<TableEntry> list(Predicate<String> wantsSchema) throws SQLException {
    String own = query("select database()").get(0).get(0);
    List<String> schemas =
        query("select schema_name from information_schema.schemata").stream()
            .map(row -> row.get(0))
            .filter(
                schema ->
                    !SYSTEM_SCHEMAS.contains(schema)
                        && (schema.equals(own) || wantsSchema.test(schema)))
            .toList();
    return inSchemas(
            schemas.stream(),
            """
            select table_schema, table_name,
              case when table_type = 'VIEW' then 'VIEW'
                   when engine in (select engine from information_schema.engines where transactions = 'NO')
                   then 'UNVERSIONED' else 'TABLE' end,
              case when create_options like '%partitioned%' then '' else cast(create_time as char) end
            from information_schema.tables
            where table_schema = ? and table_type in ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')
            """)
        .stream()
        .map(
            row ->
                new TableEntry(
                    row.get(0),
                    row.get(1),
                    row.get(0).equals(own),
                    TableEntry.Kind.valueOf(row.get(2)),
                    row.get(3),
                    ""))
        .toList();
  }

  /** The information schema leaves out a table on which the user has no right. */
  @Override
  public void requireNotHidden(@Nullable String schema, String name) throws SQLException {
    try {
      query(
          "select 1 from "
              + new TableName(schema, name).toSql(database.dialect())
              + " where 1 = 0");
    } catch (SQLException e) {
      if (e.getErrorCode() != NO_SUCH_TABLE && e.getErrorCode() != NO_SUCH_DATABASE) {
        throw e;
      }
    }
  }

  @Override
  Map<List<String>, List<SourceColumn>> columns(List<TableEntry> entries) throws SQLException {
    return byTable(
        inSchemas(
            entries.stream().map(TableEntry::schema),
            """
            select table_schema, table_name, column_name, is_nullable, data_type, column_type,
              coalesce(numeric_precision, 0), coalesce(numeric_scale, 0)
            from information_schema.columns where table_schema = ? order by ordinal_position
            """),
        row -> {
          String type = row.get(2).toLowerCase(Locale.ROOT);
          return new SourceColumn(
              row.get(0),
              type.matches("varchar|.*text") ? "text" : row.get(3),
              row.get(1).equals("YES"),
              orderOf(type),
              readingsOf(
                  type,
                  row.get(3).contains("unsigned"),
                  Integer.parseInt(row.get(4)),
                  Integer.parseInt(row.get(5))));
        });
  }

  @Override
  List<List<String>> indexColumns(List<TableEntry> entries) throws SQLException {
    return inSchemas(
        entries.stream().map(TableEntry::schema),
        """
        select table_schema, table_name, index_name,
          case when index_name = 'PRIMARY' then 'primary' when non_unique = 0 then 'unique' else 'other' end,
          coalesce(column_name, '')
        from information_schema.statistics where table_schema = ? order by index_name, seq_in_index
        """);
  }

  @Override
  List<List<String>> foreignKeys(List<TableEntry> entries) throws SQLException {
    return inSchemas(
        entries.stream().map(TableEntry::schema),
        """
        select table_schema, table_name, referenced_table_schema, referenced_table_name
        from information_schema.key_column_usage
        where table_schema = ? and referenced_table_name is not null
        """);
  }

  @Override
  public List<String> codeRunOnUpdate(TableEntry table) throws SQLException {
    List<String> code = new ArrayList<>();
    for (String query :
        List.of(
            "select column_name from information_schema.columns where table_schema = ? and"
                + " table_name = ? and extra like '%on update%'",
            "select action_statement from information_schema.triggers where event_object_schema = ?"
                + " and event_object_table = ? and event_manipulation = 'UPDATE'")) {
      database.query(query, table.schema(), table.name()).forEach(code::addAll);
    }
    return code;
  }

  @Override
  public void begin() throws SQLException {
    // The server drops a client that reads no rows for a minute, as happens while SQL catches up.
    execute("set session net_write_timeout = 3600");
    execute("set transaction isolation level repeatable read");
    execute("start transaction with consistent snapshot, read only");
  }

  @Override
  RowScan open(String query, List<Selected> columns) throws SQLException {
    return new Scan(database, query, columns);
  }

  /** Compares column by column, since these servers use no index to compare rows. */
  @Override
  public String compare(List<String> values, String operator, List<String> literals) {
    if (values.size() == 1) {
      return values.get(0) + " " + operator + " " + literals.get(0);
    }
    return "(%1$s %2$s %3$s or (%1$s = %3$s and %4$s))"
        .formatted(
            values.get(0),
            operator.charAt(0),
            literals.get(0),
            compare(
                values.subList(1, values.size()), operator, literals.subList(1, literals.size())));
  }

  @Override
  public List<String> placeholderConditions(SourceColumn column) {
    return column.order() == Order.TIME ? List.of(fill("{} = 0", column)) : List.of();
  }

  @Override
  public boolean hasZeroDates() {
    return true;
  }

  @Override
  public List<String> tieBreakers(SourceTable table) {
    return List.of(
        table.columns().stream()
            .map(column -> fill("ifnull(crc32({}), '')", column))
            .collect(joining(", ',', ", "crc32(concat(", "))")));
  }

  @Override
  public TxnException translate(SQLException e) {
    TxnException failure = super.translate(e);
    return e.getErrorCode() == DEFINITION_CHANGED
        ? new TxnException(ErrorCode.SOURCE_BUSY, failure.getMessage())
        : failure;
  }

  /**
   * Runs a query once for each schema, since only an equality spares the server from opening them
   * all.
   */
  private List<List<String>> inSchemas(Stream<String> schemas, String query) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    for (String schema : schemas.distinct().toList()) {
      database.query(query, schema).stream()
          .filter(row -> row.get(0).equals(schema))
          .forEach(rows::add);
    }
    return rows;
  }

  private static List<Reading> readingsOf(
      String type, boolean isUnsigned, int precision, int scale) {
    if (type.equals("decimal") && precision > 38) {
      return Reading.ofLooseNumber(AS_NUMBER, places -> Reading.exceedsDecimal("{}", places));
    } else if (type.equals("time")) {
      // The type also holds durations.
      return List.of(
          Reading.of("time", AS_TEXT)
              .unless("time_to_sec({}) >= 86400 or cast({} as char) like '-%'"),
          Reading.of("varchar", AS_TEXT));
    }
    return List.of(
        switch (type) {
          case "tinyint", "year" -> Reading.of("smallint", AS_NUMBER);
          case "smallint" -> Reading.of(isUnsigned ? "integer" : "smallint", AS_NUMBER);
          case "mediumint" -> Reading.of("integer", AS_NUMBER);
          case "int" -> Reading.of(isUnsigned ? "bigint" : "integer", AS_NUMBER);
          case "bigint" -> Reading.of(isUnsigned ? "hugeint" : "bigint", AS_NUMBER);
          case "bit" -> Reading.of(precision == Long.SIZE ? "hugeint" : "bigint", AS_NUMBER);
          case "decimal" -> Reading.of("decimal(" + precision + "," + scale + ")", AS_NUMBER);
          case "float", "double" -> Reading.of(type, AS_DOUBLE);
          case "date" -> Reading.of("date", AS_TEXT);
          case "datetime" -> Reading.of("timestamp", AS_TEXT);
          case "timestamp" -> Reading.of("timestamptz", "concat({}, 'Z')");
          case "json", "uuid" -> Reading.of(type, AS_TEXT);
          default ->
              Reading.of(
                  type.matches(
                          ".*(binary|blob|point|linestring|polygon|collection)|geometry|vector")
                      ? "blob"
                      : "varchar");
        });
  }

  /** An enum sorts by its index but compares as text, and a long text sorts only by its start. */
  private static Order orderOf(String type) {
    return switch (type) {
      case "tinyint", "smallint", "mediumint", "int", "bigint", "decimal" -> Order.NUMBER;
      case "date", "datetime", "timestamp" -> Order.TIME;
      case "char", "varchar", "uuid" -> Order.TEXT;
      case "binary", "varbinary" -> Order.BYTES;
      default -> Order.NONE;
    };
  }

  private static final class Scan extends ResultScan {
    private final List<Selected> columns;
    private final List<String> types;

    Scan(JdbcConnection database, String query, List<Selected> columns) throws SQLException {
      super(database, query, columns.size());
      this.columns = columns;
      this.types = columns.stream().map(column -> column.reading().type().toString()).toList();
    }

    @Override
    byte @Nullable [] read(int column) throws SQLException {
      if (types.get(column).equals("blob")) {
        return asHex(result.getBytes(column + 1));
      }
      String text = result.getString(column + 1);
      if (text == null) {
        return null;
      }
      return (types.get(column).equals("float")
              ? Float.toString((float) Double.parseDouble(text))
              : text)
          .getBytes(UTF_8);
    }

    @Override
    public String literal(int column) throws SQLException {
      String text = text(column);
      return switch (columns.get(column).column().order()) {
        case NUMBER -> text;
        case TIME -> "'" + text.replace("Z", "") + "'";
        case BYTES -> bytesLiteral(result.getBytes(column + 1));
        // Hexadecimal means the same in every sql_mode.
        default ->
            text.matches("[\\w .-]+")
                ? "'" + text + "'"
                : "_utf8mb4 " + bytesLiteral(text.getBytes(UTF_8));
      };
    }
  }
}
