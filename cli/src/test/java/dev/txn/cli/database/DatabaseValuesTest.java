package dev.txn.cli.database;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import dev.txn.engine.support.json.Json;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A value reaches a table exactly, or is refused with the cause. */
class DatabaseValuesTest extends InFolder {
  /** Each line: the databases | a column's type | a value that fits | one that does not | why. */
  private static final String CASES =
      """
      POSTGRES MARIADB MYSQL SQLITE | integer | '8123' | '08123' | would turn 08123 into a number
      POSTGRES MARIADB MYSQL SQLITE | bigint | '49' | '+49' | would turn +49 into a number
      POSTGRES MARIADB MYSQL SQLITE | decimal(9,2) | '0.25' | '.255' | would round
      POSTGRES MARIADB MYSQL SQLITE | decimal(9,2) | 0.0::double | '-0.0'::double | sign of -0.0
      POSTGRES MARIADB MYSQL | decimal(9,2) | '1.25' | ' 1.255' | would round
      POSTGRES MARIADB MYSQL | date | '2026-01-02' | '26-01-02' | year first
      POSTGRES MARIADB MYSQL | date | '2026-01-02' | '2026/01/02 10:00' | would round
      POSTGRES MARIADB MYSQL | time | '10:00:00' | '2026-01-02 10:00:00' | takes a time
      POSTGRES | time | '10:00:00' | '10:00:00+02' | takes a time
      POSTGRES | date | '2 Jan 2026' | '01/02/2026' | year first
      POSTGRES | timestamp | timestamp 'infinity' | timestamp_ns '2026-01-02 00:00:00.000000001' | would round
      POSTGRES | timestamp | '2026-01-02 10:00:00' | 'now' | year first
      POSTGRES | numeric(5,-2) | 1200 | 1234 | would round
      POSTGRES | numeric(5,2)[] | [1.25::double] | [1.255::double] | would round
      POSTGRES | numeric(5,2)[] | '{1.25, NULL}' | '{1.25, 1.255}' | would round
      POSTGRES | real[] | [0.5::double] | [0.123456789012::double] | would round
      POSTGRES | date[] | ['2026-01-02'] | ['2026-01-02 10:00:00'] | would round
      POSTGRES | interval day | '2 days' | '2 days 03:00:00' | would round
      POSTGRES | name | 'a' | repeat('é', 32) | too short
      POSTGRES | "char" | 'a' | 'ab' | too short
      MARIADB MYSQL | double(8,2) | 1.25::double | 1.255::double | would round
      MARIADB MYSQL | float(8,2) | 1.25::float | 1.125::float | would round
      MARIADB | double | 0.0::double | '-0.0'::double | sign of -0.0
      MARIADB MYSQL | year | 2024 | 24 | another year
      MARIADB MYSQL | time | '01:00:00' | '100' | takes a time
      MARIADB MYSQL | enum('a','it''s') | 'it''s' | '1' | has no member
      MARIADB MYSQL | enum('a','b') | 'a' | 'A' | has no member
      MARIADB MYSQL | set('a','b') | 'a,b' | '3' | has no member
      MARIADB MYSQL | binary(3) | 'abc'::blob | 'ab'::blob | would pad
      MARIADB MYSQL | tinytext | 'a ' | 'a' || repeat(' ', 255) | too short
      MARIADB MYSQL | char(3) | 'a' | 'a ' | spaces at the end
      MARIADB MYSQL | int auto_increment unique | 0 | null | in place of NULL
      MYSQL | json | '[1.5]' | '[0.12345678901234567890123]' | would round
      SQLITE | string | '8123' | '08123' | would turn 08123 into a number
      SQLITE | date | '2026-01-02' | '1.10' | would turn 1.10 into a number
      SQLITE | json | '1.5' | '0.12345678901234567890123' | into a number
      SQLITE | integer primary key | 7 | null | in place of NULL
      SQLITE | real | '1.5' | '1d' | cannot take
      SQLITE | integer references parent (id) | 1 | 2 | FOREIGN KEY
      """;

  private record Case(String type, String fits, String changes, String cause) {}

  /** One pipeline has an output for each case, since a run for each would take a minute. */
  @ParameterizedTest
  @EnumSource
  void aValueThatTheColumnWouldChangeIsRefused(Db.Kind kind) throws Exception {
    Db db = Db.create(kind, folder);
    db.execute("create table parent (id int primary key)", "insert into parent values (1)");
    List<Case> cases =
        CASES
            .lines()
            .map(line -> line.split(" \\| "))
            .filter(parts -> parts[0].contains(kind.name()))
            .map(parts -> new Case(parts[1], parts[2], parts[3], parts[4]))
            .toList();
    pipeline(IDS + "on_bad_record: reject\noutputs:\n");
    for (int i = 0; i < cases.size(); i++) {
      Case each = cases.get(i);
      db.execute("create table t" + i + " (id int, v " + each.type() + ")");
      append(
          "pipeline.yaml",
          "  t%d: {%s, table: t%d, sql: \"select id, if(id = 1, %s, %s) v from batch\"}\n"
              .formatted(i, db.login(), i, each.fits(), each.changes()));
    }
    ids("in/a", 1, 2);
    txn("run", "--max-rejects", "99").exits(0);
    List<String> rejects = query("select source, reason from rejects");
    SoftAssertions softly = new SoftAssertions();
    for (int i = 0; i < cases.size(); i++) {
      String source = "output t" + i + ",";
      softly
          .assertThat(db.rows("select id from t" + i))
          .as("%s", cases.get(i))
          .containsExactly("1");
      softly
          .assertThat(
              rejects.stream().filter(reject -> reject.startsWith(source)).collect(joining()))
          .as("%s", cases.get(i))
          .contains(cases.get(i).cause());
    }
    softly.assertAll();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL", "SQLITE"})
  void negativeZeroKeepsItsSignInAndOut(Db.Kind kind) throws Exception {
    Db db = Db.create(kind, folder);
    pipeline(
        IDS
            + "outputs: {db: {"
            + db.login()
            + ", table: t, key: [id], sql: \"select id, '-0.0'::double v from batch\"}}\n");
    ids("in/a", 1);
    run();
    txn("verify").exits(0);
    pipeline(
        "name: q\ncoordinator: {"
            + db.login()
            + ", table: t, cursor: id}\nemitter: {type: jdbc}\n");
    run().says("\"v\":-0.0");
  }

  @ParameterizedTest
  @EnumSource
  void textIsMergedInTheOrderOfItsBytesUnderAnyCollation(Db.Kind kind) throws Exception {
    Db db = Db.create(kind, folder);
    db.execute(
        "create table t (k int primary key, v varchar(9)"
            + (kind == Db.Kind.SQLITE ? " collate nocase)" : ")"));
    pipeline(
        IDS
            + "outputs: {db: {"
            + db.login()
            + ", table: t, key: [k], merge: {v: min}, sql: \"select 1 k, ['a', 'B'][id] v from"
            + " batch\"}}\n");
    ids("in/a", 1);
    ids("in/b", 2);
    run();
    assertThat(db.rows("select v from t")).containsExactly("B");
  }

  @ParameterizedTest
  @EnumSource
  void oddColumnNamesAreReadBack(Db.Kind kind) throws Exception {
    Db db = Db.create(kind, folder);
    String columns =
        "1 \"#\", 2 \" id\", id, 3 \"a,b\", 4 \"null\", 5 \"line\nend\", 6 \"1\", 7 \"é\"";
    String sql =
        "select " + columns + (kind.isLikeMySql() ? "" : ", 8 \"name \", 9 \" \"") + " from batch";
    pipeline(IDS + "outputs: {db: {" + db.login() + ", table: t, sql: " + Json.text(sql) + "}}\n");
    ids("in/a", 10);
    run();
    txn("verify").exits(0);
    txn("replay", "--txid", "1").exits(0).says("has these rows already");
    db.execute("update t set \" id\" = 0");
    txn("verify").exits(3).says("has changed");
  }

  @ParameterizedTest
  @CsvSource({
    "SQLITE,text collate nocase,a,A",
    "POSTGRES,numeric,1.1,1.10",
    "MYSQL,varchar(3),a,A"
  })
  void twoSpellingsOfAKeyFailInsteadOfLosingPartOfASum(
      Db.Kind kind, String type, String one, String other) throws Exception {
    Db db = Db.create(kind, folder);
    db.execute(
        "create table t (k " + type + " primary key, id int)",
        "insert into t values ('" + one + "', 5)");
    pipeline(
        IDS
            + "outputs: {db: {%s, table: t, key: [k], merge: {id: sum}, sql: \"select ['%s', '%s'][id] k, id from batch\"}}\n"
                .formatted(db.login(), one, other));
    ids("in/a", 1, 2);
    txn("run").exits(1).says("for one key");
  }

  @Test
  void textInSqliteThatIsNotUtf8FailsTheRun() throws Exception {
    Db db = Db.create(Db.Kind.SQLITE, folder);
    db.execute("create table t (id int, v text)", "insert into t values (1, char(65533))");
    pipeline("coordinator: {" + db.login() + ", table: t, cursor: id}\nemitter: {type: jdbc}\n");
    run().says("1 record");
    db.execute("insert into t values (2, cast(x'e9' as text))");
    txn("run").exits(1).says("column \"v\"", "not UTF-8");
  }

  @Test
  void anArrayThatDoesNotStartAtOneKeepsItsBounds() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute(
        "create table t (id int primary key, v int[])",
        "insert into t values (1, '{{1,2}}'), (2, '[0:1]={1,2}'), (3, '{}'), (4, null)");
    pipeline("coordinator: {" + db.login() + ", table: t, cursor: id}\nemitter: {type: jdbc}\n");
    assertThat(run().out().lines().map(line -> parse(line).get("v").toString()))
        .containsExactly("[[1,2]]", "\"[0:1]={1,2}\"", "[]", "null");
  }
}
