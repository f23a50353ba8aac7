package dev.txn.cli.tables;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The types that {@code tables} gives, and their values. */
class SourceTypesTest extends CopyInFolder {
  private final List<String> columns = new ArrayList<>();
  private final List<String> values = new ArrayList<>();
  private final List<String> expected = new ArrayList<>();

  @Test
  void postgres() throws Exception {
    create(
        Db.Kind.POSTGRES, "create domain price as numeric(6,2)", "create type mood as enum ('ok')");
    column(
        "uuid",
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
        "UUID a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
    column("bytea", "'\\x00ff5c'", "BLOB \\x00\\xFF\\x5C");
    column("text", "E'\\\\N\\t\\\\é'", "VARCHAR \\N\t\\é");
    column("text", "''", "VARCHAR ");
    column("numeric", "12.50", "DECIMAL(38,9) 12.500000000");
    column("numeric", "1 / 3.0", "DECIMAL(38,20) 0.33333333333333333333");
    column("numeric", "1e35", "DECIMAL(38,0) 1" + "0".repeat(35));
    column("numeric", "1e-40", "VARCHAR 0." + "0".repeat(39) + "1");
    column("price", "1.5", "DECIMAL(6,2) 1.50");
    column("time", "'23:59:59.000001'", "TIME 23:59:59.000001");
    column(
        "timestamptz", "'2020-01-01 12:00+02'", "TIMESTAMP WITH TIME ZONE 2020-01-01 10:00:00+00");
    column("real", "0.1", "FLOAT 0.1");
    column("smallint", "-32768", "SMALLINT -32768");
    column("boolean", "true", "BOOLEAN true");
    column("int[]", "'{1,NULL}'", "INTEGER[] [1, NULL]");
    column("int[]", "'{{1},{2}}'", "JSON [[1],[2]]");
    column("price[]", "'{1.5}'", "DECIMAL(6,2)[] [1.50]");
    column("numeric[]", "'{0.0000000001}'", "DECIMAL(38,20)[] [0.00000000010000000000]");
    column("mood[]", "'{ok}'", "VARCHAR[] [ok]");
    column("interval", "'1 day'", "VARCHAR 1 day");
    assertColumns();
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void mysql(Db.Kind kind) throws Exception {
    create(kind);
    column("tinyint(1)", "2", "SMALLINT 2");
    column("bigint unsigned", "18446744073709551615", "HUGEINT 18446744073709551615");
    column("int(6) zerofill", "42", "BIGINT 42");
    column("bit(64)", "18446744073709551615", "HUGEINT 18446744073709551615");
    column("float", "1.2345678", "FLOAT 1.2345678");
    column("decimal(65,30)", "1.25", "DECIMAL(38,9) 1.250000000");
    column("varbinary(4)", "x'00ff'", "BLOB \\x00\\xFF");
    column("time(3)", "'10:00:00.5'", "TIME 10:00:00.5");
    column("time", "'-100:00:00'", "VARCHAR -100:00:00");
    column("datetime(6)", "'2020-01-01 10:00:00.000001'", "TIMESTAMP 2020-01-01 10:00:00.000001");
    column("year", "2024", "SMALLINT 2024");
    column("enum('é')", "'é'", "VARCHAR é");
    assertColumns();
  }

  @Test
  void sqlite() throws Exception {
    create(Db.Kind.SQLITE);
    column("integer", "9223372036854775807", "BIGINT 9223372036854775807");
    column("integer", "'n/a'", "VARCHAR n/a");
    column("decimal(9,2)", "19.9", "DECIMAL(9,2) 19.90");
    column("decimal(9,2)", "0.1 + 0.2", "DECIMAL(38,20) 0.30000000000000004000");
    column("real", "1e300", "DOUBLE 1e+300");
    column("boolean", "1", "BOOLEAN true");
    column("blob", "x'00ff'", "BLOB \\x00\\xFF");
    column("", "7", "VARCHAR 7");
    assertColumns();
  }

  @Test
  void aNumericThatNeedsMorePlacesLaterIsNotRounded() throws Exception {
    create(
        Db.Kind.POSTGRES,
        "create table t (id int primary key, n numeric)",
        "insert into t values (1, 1.5)");
    copy("tables: [t], cursor: id", "outputs:\n" + LOG);
    run();
    sql("insert into t values (2, 0.123456789012)");
    run();
    assertThat(linesIn("log/t")).hasSize(2).last().asString().contains("0.123456789012");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void zeroDatesNeedASetting(Db.Kind kind) throws Exception {
    create(
        kind,
        "create table t (id int primary key, born date, changed datetime not null)",
        "set sql_mode = ''",
        "insert into t values (1, '0000-00-00', '2020-01-01'), (2, '2025-00-15', '2020-01-01')");
    copy("tables: [t], cursor: changed", "outputs:\n" + LOG);
    txn("run").exits(1).says("\"born\"", "0000-00-00", "zero_dates_as_null: true");
    copy("tables: [t], cursor: changed, zero_dates_as_null: true", "outputs:\n" + LOG);
    run();
    sql("set sql_mode = ''", "insert into t values (3, '2025-01-15', '0000-00-00')");
    run();
    assertThat(logged("t", "id", "born")).containsExactly("1|null", "2|null", "3|2025-01-15");
  }

  private void column(String type, String value, String inBatch) {
    columns.add("c" + columns.size() + " " + type);
    values.add(value);
    expected.add(inBatch);
  }

  private void assertColumns() throws Exception {
    db.execute(
        "create table t (" + String.join(", ", columns) + ")",
        "insert into t values (" + String.join(", ", values) + ")");
    String described =
        IntStream.range(0, columns.size())
            .mapToObj(i -> "typeof(c%1$d) || ' ' || c%1$d::varchar".formatted(i))
            .collect(joining(", "));
    copy(
        "tables: [t]",
        "outputs:\n  log:\n    type: files\n    path: 'log/{stream}'\n    sql: select unnest(["
            + described
            + "]) as v from batch\n");
    run();
    assertThat(logged("t", "v")).isEqualTo(expected);
  }
}
