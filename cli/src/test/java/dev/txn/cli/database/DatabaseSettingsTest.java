package dev.txn.cli.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.sql.Connection;
import java.util.List;
import java.util.logging.Handler;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a server's own settings and features do to a pipeline. */
class DatabaseSettingsTest extends InFolder {
  private static final String ONCE = "name: p\nretry: {attempts: 1}\n";

  private void from(String login, String settings) throws IOException {
    pipeline(
        ONCE
            + "coordinator: {"
            + login
            + ", cursor: id, "
            + settings
            + "}\nemitter: {type: jdbc}\n");
  }

  private void intoBothKindsOfTable(Db db) throws IOException {
    pipeline(
        IDS
            + "outputs:\n  plain: {%1$s, table: plain}\n  keyed: {%1$s, table: keyed, key: [id]}\n"
                .formatted(db.login()));
  }

  private void replayAndRewind(Db db) throws Exception {
    db.execute("insert into plain (id, _txid) values (9, 2)");
    txn("replay", "--txid", "2", "--yes").exits(0);
    txn("verify").exits(0);
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(db.rows("select * from plain union all select * from keyed"))
        .containsExactly("1|1", "1|1");
  }

  @Test
  void postgresGivesAndTakesExactValuesUnderAnySettings() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute(
        "create table t (id int, f float8, d date, i interval, b bytea[], a text[])",
        "create table copy (like t)",
        "insert into t values (1, 0.30000000000000004, '2026-01-02', '-1 day -2 hours',"
            + " array['\\x00ff'::bytea], array[null])");
    for (String setting :
        List.of(
            "extra_float_digits = 0",
            "datestyle = 'SQL, DMY'",
            "intervalstyle = sql_standard",
            "bytea_output = escape",
            "array_nulls = off")) {
      db.execute("alter database " + db.name() + " set " + setting);
    }
    from(db.with("prepareThreshold=-1").login(), "table: t");
    append("pipeline.yaml", TO_OUT + "  copy: {" + db.login() + ", table: copy}\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"f\":0.30000000000000004,\"d\":\"2026-01-02\",\"i\":\"-1 days"
                + " -02:00:00\",\"b\":[\"\\\\x00ff\"],\"a\":[null]}");
    assertThat(db.rows("table t except table copy")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "MARIADB,EMPTY_STRING_IS_NULL",
    "MARIADB,PAD_CHAR_TO_FULL_LENGTH",
    "MYSQL,PAD_CHAR_TO_FULL_LENGTH"
  })
  void mariaDbGivesAndTakesAllRowsExactlyUnderAnySettings(Db.Kind kind, String mode)
      throws Exception {
    Db db = Db.create(kind, folder);
    db.execute("create table t (id int, c char(3))", "insert into t values (1, ''), (2, 'a')");
    String login =
        db.with(
                "sessionVariables=sql_mode="
                    + mode
                    + ",sql_select_limit=1&transactionIsolation=READ-UNCOMMITTED")
            .login();
    from(login, "table: t");
    append("pipeline.yaml", "outputs: {copy: {" + login + ", table: copy}}\n");
    try (Connection undecided = db.connect()) {
      undecided.setAutoCommit(false);
      Db.execute(undecided, "insert into t values (3, 'b')");
      run();
    }
    assertThat(db.rows("select id, c from copy order by id")).containsExactly("1|", "2|a");
  }

  @Test
  void anAmountThatPostgresWouldMisreadInItsLocaleIsRefused() throws Exception {
    String locale = System.getenv("TXN_TEST_GERMAN");
    Assumptions.assumeTrue(locale != null, "scripts/test has not built a German locale");
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute(
        "create table t (v money)",
        "alter database " + db.name() + " set lc_monetary = '" + locale + "'");
    pipeline(
        IDS
            + "outputs: {db: {"
            + db.login()
            + ", table: t, sql: \"select ['1,25', '1.25'][id] v from batch\"}}\n");
    ids("in/a", 1);
    ids("in/b", 2);
    txn("run").exits(1).says("would misread 1.25", "lc_monetary");
    assertThat(db.rows("select v::numeric from t")).containsExactly("1.25");
  }

  @Test
  void aQuestionMarkInAPostgresQueryIsAnOperator() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute(
        "create table t (id int, doc jsonb)",
        "insert into t values (1, '{\"a\": 1}'), (2, '{\"b\": 1}')");
    String query =
        """
        select id, '?' || $$?$$ || E'\\'?' "?" /* it's ? */ from t -- it's ?
        where doc ? 'a' and doc ?| array['a'] and doc @? '$.a' and doc ?? 'a'
        """;
    from(db.login(), "query: " + Json.text(query));
    assertThat(run().out()).isEqualTo("{\"id\":1,\"?\":\"??'?\"}\n");
  }

  @Test
  void rowSecurityThatWouldHideAChangeIsRefused() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    String role = db.name();
    db.execute(
        "create role " + role,
        "grant all on schema public to " + role,
        "create table t (id bigint primary key)",
        "grant all on t to " + role,
        "alter table t enable row level security",
        "create policy reads on t for select using (true)",
        "create policy adds on t for insert with check (true)");
    String output =
        IDS + "outputs: {db: {" + db.with("options=-c%20role=" + role).login() + ", table: t";
    ids("in/a", 1);
    pipeline(output + "}}\n");
    txn("check").exits(2).says("row security", "\"key\"");
    pipeline(output + ", key: [id]}}\n");
    txn("run").exits(1).says("row security", "update or delete");
    db.execute("drop policy reads on t", "create policy own on t using (id > 0)");
    run();
    assertThat(db.rows("select id from t")).containsExactly("1");
  }

  @Test
  void aPublicationOfAllTablesStopsNoRepair() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute("create publication everything for all tables");
    intoBothKindsOfTable(db);
    ids("in/a", 1);
    ids("in/b", 2);
    run();
    replayAndRewind(db);
  }

  @Test
  void oldUndoRowsAreDeletedUnderAPublicationOfAllTables() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    intoBothKindsOfTable(db);
    ids("in/a", 1);
    run();
    db.execute("create publication everything for all tables");
    append("pipeline.yaml", "keep: {undo: 0s}\n");
    run();
    assertThat(db.rows("select * from txn_undo")).isEmpty();
  }

  @Test
  void tablesGetAPrimaryKeyWhereMySqlRequiresOne() throws Exception {
    Db db = Db.create(Db.Kind.MYSQL, folder);
    intoBothKindsOfTable(db.with("sessionVariables=sql_require_primary_key=1"));
    ids("in/a", 1);
    ids("in/b", 2);
    run();
    replayAndRewind(db);
  }

  @Test
  void aFirstLoginToMySqlSaysHowToGetItsKey() throws Exception {
    Db db = Db.create(Db.Kind.MYSQL, folder);
    String user = db.name().substring(0, 16);
    db.execute(
        "create table t (id int)",
        "create user " + user + " identified by '" + Db.PASSWORD + "'",
        "grant select on t to " + user);
    from(db.login().replace("tester", user), "table: t");
    txn("check").exits(2).says("sslMode=verify-full", "allowPublicKeyRetrieval=true");
    from(db.with("allowPublicKeyRetrieval=true").login().replace("tester", user), "table: t");
    txn("check").exits(0);
  }

  @Test
  void aConnectionThatMySqlDropsAsIdleIsOpenedAgain() throws Exception {
    Db db = Db.create(Db.Kind.MYSQL, folder);
    pipeline(
        IDS
            + "outputs:\n  db: {"
            + db.with("sessionVariables=wait_timeout=1").login()
            + ", table: t}\n"
            + "  slow: {type: exec, command: [sh, -c, 'if grep -q 1; then sleep 2; fi']}\n");
    ids("in/a", 1);
    ids("in/b", 2);
    run();
    assertThat(db.rows("select id from t order by id")).containsExactly("1", "2");
  }

  @Test
  void connectingToPostgresLeavesTheLoggingOfOthersAlone() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute("create table t (id int)");
    Logger other = Logger.getLogger(db.name());
    Handler handler = new StreamHandler();
    other.addHandler(handler);
    from(db.login(), "table: t");
    run();
    assertThat(other.getHandlers()).containsExactly(handler);
  }

  @Test
  void anIdThatSqliteMayGiveAgainIsWarnedOf() throws Exception {
    Db db = Db.create(Db.Kind.SQLITE, folder);
    db.execute(
        "create table t (id integer primary key, v text default 'autoincrement')",
        "insert into t values (1, 'a'), (2, 'b')");
    from(db.login(), "table: t");
    run().says("AUTOINCREMENT");
    txn("check").exits(0).says("AUTOINCREMENT");
    db.execute("alter table t add w", "insert into t (v) values ('c')");
    assertThat(run().err()).doesNotContain("AUTOINCREMENT");
    db.execute("delete from t where id = 3", "insert into t (v) values ('d')");
    run().says("the row with \"id\" 3 was deleted or changed", "AUTOINCREMENT");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(id integer primary key autoincrement)",
        "(id int primary key)",
        "(id integer primary key) without rowid"
      })
  void anIdThatSqliteNeverGivesAgainIsNotWarnedOf(String definition) throws Exception {
    Db db = Db.create(Db.Kind.SQLITE, folder);
    db.execute("create table t " + definition, "insert into t values (1)");
    from(db.login(), "table: t");
    assertThat(txn("check").exits(0).err() + run().err()).doesNotContain("AUTOINCREMENT");
  }
}
