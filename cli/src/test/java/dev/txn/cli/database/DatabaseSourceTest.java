package dev.txn.cli.database;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DatabaseSourceTest extends InFolder {
  private static final String BY_TIME = "cursor: updated_at, key: [id]";

  private Db db;

  private void table(Db.Kind kind, String settings) throws Exception {
    db = Db.create(kind, folder);
    db.execute("create table t (id bigint primary key, updated_at " + db.time() + ")");
    read(settings);
  }

  private void read(String settings) throws IOException {
    pipeline(
        "name: p\nretry: {attempts: 1}\ncoordinator: {"
            + db.login()
            + ", table: t, "
            + settings
            + "}\nemitter: {type: jdbc}\n"
            + TO_OUT);
  }

  private void insert(String time, long... ids) throws SQLException {
    db.execute(
        LongStream.of(ids)
            .mapToObj(id -> "(" + id + ", " + (time == null ? null : "'" + time + "'") + ")")
            .collect(joining(", ", "insert into t values ", "")));
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES,true", "POSTGRES,false", "MARIADB,true", "MARIADB,false", "MYSQL,true"})
  void aRowThatCommitsAfterALaterOneArrivesOnceAndAGapNeverBlocks(Db.Kind kind, boolean commits)
      throws Exception {
    table(kind, "cursor: id");
    try (Connection slow = db.connect()) {
      slow.setAutoCommit(false);
      Db.execute(slow, "insert into t values (1, null)");
      insert(null, 2);
      run();
      assertThat(idsIn("out")).containsExactly(2L);
      if (commits) {
        slow.commit();
      }
    }
    insert(null, 3);
    run();
    run().says("nothing new");
    assertThat(idsIn("out")).isEqualTo(commits ? List.of(2L, 1L, 3L) : List.of(2L, 3L));
    assertThat(inspect().get("mode").asString()).isEqualTo("basic");
  }

  @ParameterizedTest
  @EnumSource
  void rowsThatShareATimeArriveOnceWhereverABatchEnds(Db.Kind kind) throws Exception {
    table(kind, BY_TIME + ", batch_rows: 2");
    insert("2026-01-31 08:00:00", 2, 3, 4, 5, 6);
    run().says("3 transactions");
    insert("2026-01-31 08:00:00", 1);
    run();
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(2L, 3L, 4L, 5L, 6L, 1L);
    assertThat(inspect().get("mode").asString()).isEqualTo("opaque");
    assertThat(inspect().toString()).doesNotContain("listed");
  }

  @ParameterizedTest
  @EnumSource
  void timesWithNoZoneKeepTheirClockThroughClockChangesUnderAnyZone(Db.Kind kind) throws Exception {
    table(kind, BY_TIME);
    TimeZone before = TimeZone.getDefault();
    List<String> times =
        List.of(
            "2025-03-09 02:30:00",
            "2025-03-30 02:30:00",
            "2025-11-02 01:50:00",
            "2025-11-02 01:10:00");
    try {
      for (int i = 0; i < times.size(); i++) {
        TimeZone.setDefault(
            TimeZone.getTimeZone(
                List.of("America/New_York", "Europe/Berlin", "Asia/Kolkata").get(i % 3)));
        insert(times.get(i), i);
        run().says("1 record");
      }
    } finally {
      TimeZone.setDefault(before);
    }
    assertThat(
            linesIn("out").stream()
                .map(line -> parse(line).get("updated_at").asString().replace('T', ' ')))
        .isEqualTo(times);
  }

  @ParameterizedTest
  @EnumSource
  void aNullCursorIsReportedAndTheOtherRowsArrive(Db.Kind kind) throws Exception {
    table(kind, BY_TIME);
    insert(null, 1);
    insert("2026-01-31 08:00:00", 2);
    txn("run").exits(3).says("t has 1 row with NULL as \"updated_at\"");
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @ParameterizedTest
  @EnumSource
  void aMicrosecondCountsAndSoDoesAnUpdate(Db.Kind kind) throws Exception {
    table(kind, "cursor: updated_at");
    insert("2026-01-31 08:00:00.123456", 1);
    run().says("1 record");
    run().says("nothing new");
    insert("2026-01-31 08:00:00.123457", 2);
    run().says("1 record");
    db.execute("update t set updated_at = '2026-01-31 08:00:00.123458' where id = 1");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 1L);
  }

  @ParameterizedTest
  @CsvSource({"cursor: id", "'cursor: updated_at, key: [id]'"})
  void rowsThatBecomeVisibleInAnyOrderArriveOnce(String settings) throws Exception {
    table(Db.Kind.SQLITE, settings + ", batch_rows: 7");
    Random random = new Random(5);
    List<Long> waiting = new ArrayList<>();
    for (int round = 0; round < 12; round++) {
      LongStream.range(round * 20, round * 20 + 20).forEach(waiting::add);
      long now = round * 20 + 20;
      for (long id : List.copyOf(waiting)) {
        // Three rows to every two minutes, so none is more than an hour late.
        if (random.nextInt(3) > 0 || id < now - 60 || round == 11) {
          insert(Instant.EPOCH.plusSeconds(id / 3 * 120).toString(), id);
          waiting.remove(id);
        }
      }
      txn("run", "--max-txns", round == 11 || random.nextBoolean() ? "99" : "2").exits(0);
    }
    assertThat(idsIn("out"))
        .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 240).boxed().toList());
  }

  @Test
  void aRowThatCommitsBetweenPlanAndReadIsLeftToALaterTransaction() throws Exception {
    table(Db.Kind.SQLITE, "cursor: id");
    insert(null, 1, 3);
    append("pipeline.yaml", "checks: {c: from batch}\n");
    txn("run").exits(1);
    insert(null, 2);
    read("cursor: id");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 3L, 2L);
  }

  @Test
  void aRowFromTheFutureHidesNoLaterOne() throws Exception {
    table(Db.Kind.SQLITE, BY_TIME + ", late: 1m");
    insert("9999-01-01T00:00:00Z", 1);
    run();
    run();
    insert(Instant.now().toString(), 2);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void pastLateARowIsForgottenAndARewindRemembersIt() throws Exception {
    table(Db.Kind.SQLITE, "cursor: id, late: 0s");
    insert(null, 1, 3);
    run();
    run();
    insert(null, 2, 4);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 3L, 4L);
    txn("rewind", "--to", "0", "--yes", "--accept-changed").exits(0);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void postgresTypesArriveExactlyAndGoIntoATableOfTheSameTypes() throws Exception {
    db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute(
        "create table t (id int, n numeric, d numeric(30,9), u uuid, b bytea, j json, jb jsonb, a"
            + " int[], s text[], tz timestamptz, r real, ok boolean, i interval)",
        "create table copy (like t)",
        "insert into t values (1, 123456789012345678901234567890.5, 1234567890.123456789,"
            + " 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\\x00ff', '{\"a\": 1.10}', '[1e-30]',"
            + " '{{1,2},{3,NULL}}', array['a,\"b', 'NULL', '\\'], '2026-01-31"
            + " 08:00:00.000001+05:30', 0.1, true, '1 day 2 hours')",
        "insert into t (id) values (2)");
    read("cursor: id");
    append(
        "pipeline.yaml",
        "  copy: {" + db.login() + ", table: copy}\n  own: {" + db.login() + ", table: own}\n");
    run();
    assertThat(linesIn("out").get(0))
        .isEqualTo(
            "{\"id\":1,\"n\":\"123456789012345678901234567890.5\",\"d\":1234567890.123456789,\"u\":\"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11\",\"b\":\"\\\\x00ff\",\"j\":{\"a\":"
                + " 1.10},\"jb\":[0.000000000000000000000000000001],\"a\":[[1,2],[3,null]],\"s\":[\"a,\\\"b\",\"NULL\",\"\\\\\"],\"tz\":\"2026-01-31T02:30:00.000001Z\",\"r\":0.1,\"ok\":true,\"i\":\"1"
                + " day 02:00:00\"}");
    assertThat(db.rows("select * from copy order by id"))
        .isEqualTo(db.rows("select * from t order by id"));
    txn("verify").exits(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "MARIADB|n decimal(65,30), u bigint unsigned, b blob, j json, z int(5) zerofill, f bit(3),"
            + " tiny tinyint(1), ts timestamp(3) null, t time|123456789012345678901234567890.5,"
            + " 18446744073709551615, x'00ff', '{\"a\": 1.10}', 12, b'101', 7, '2026-01-31"
            + " 08:00:00.5', '-100:00:00'",
        "MYSQL|n decimal(65,30), u bigint unsigned, b blob, j json, z int(5) zerofill, f bit(3), y"
            + " year, d double, r float, ts timestamp(3) null, t"
            + " time|123456789012345678901234567890.5, 18446744073709551615, x'00ff', '{\"a\":"
            + " 1.10}', 12, b'101', 2026, -0e0, 0.1, '2026-01-31 08:00:00.5', '-100:00:00'",
        "SQLITE|n text, u integer, b blob, r real, d decimal(10,2), loose, ok"
            + " boolean|'123456789012345678901234567890.5', 9223372036854775807, x'00ff',"
            + " 0.30000000000000004, 1.1, 5, 1"
      })
  void otherDatabasesTypesGoIntoATableOfTheSameTypes(Db.Kind kind, String columns, String values)
      throws Exception {
    db = Db.create(kind, folder);
    db.execute(
        "create table t (id int, " + columns + ")",
        "create table copy (id int, " + columns + ")",
        "insert into t values (1, " + values + ")");
    read("cursor: id");
    append("pipeline.yaml", "  copy: {" + db.login() + ", table: copy}\n");
    run();
    assertThat(linesIn("out").get(0))
        .contains("\"n\":\"123456789012345678901234567890.5", "\"b\":\"\\\\x00ff\"");
    assertThat(db.rows("select *, hex(b) from copy")).isEqualTo(db.rows("select *, hex(b) from t"));
  }

  @ParameterizedTest
  @EnumSource
  void aQueryIsReadAndANewColumnIsTakenUp(Db.Kind kind) throws Exception {
    table(kind, "cursor: id");
    write(
        "pipeline.yaml",
        Files.readString(folder.resolve("pipeline.yaml"))
            .replace("table: t", "query: 'select * from t where id <> 2; '"));
    insert(null, 1, 2);
    run();
    db.execute("alter table t add note varchar(9)", "insert into t (id, note) values (3, '007')");
    run().says("added the columns note varchar");
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"updated_at\":null}", "{\"id\":3,\"updated_at\":null,\"note\":\"007\"}");
  }

  @Test
  void aCursorThatCannotTellRowsApartOrHasChangedIsRefused() throws Exception {
    table(Db.Kind.SQLITE, "cursor: updated_at, key: []");
    insert("2026-01-31 08:00:00", 1, 2);
    txn("run").exits(1).says("cannot be told apart", "\"key\"");
    read(BY_TIME);
    run();
    read("cursor: id");
    txn("run").exits(2).says("positions in t by updated_at, id");
  }

  @ParameterizedTest
  @EnumSource
  void checkNamesWhatIsWrongAndNeverThePassword(Db.Kind kind) throws Exception {
    table(kind, BY_TIME);
    String sound = Files.readString(folder.resolve("pipeline.yaml"));
    txn("check").exits(0).says("id bigint");
    Map<String, String> mistakes =
        new HashMap<>(
            Map.of(
                sound.replace("table: t", "table: tt"), "has no table tt",
                sound.replace("[id]", "[di]"), "has no column \"di\"",
                sound.replace("path: out", "path: out, sql: select di from batch"), "\"di\"",
                sound.replace(db.url(), db.url() + "x?password=hunter22"), "cannot connect",
                sound.replace("jdbc:", "jdbc:x"), "no driver takes"));
    if (kind != Db.Kind.SQLITE) {
      mistakes.put(
          sound.replace(Db.PASSWORD, "hunter22"),
          kind == Db.Kind.MYSQL ? "check \"password\"" : "tester");
      mistakes.put(
          sound.replace("//", "//tester:hunter22@").replaceFirst(":(\\d+)/", ":port/"),
          "pipeline.yaml:");
    }
    for (Map.Entry<String, String> mistake : mistakes.entrySet()) {
      pipeline(mistake.getKey());
      assertThat(txn("check").exits(2).says("pipeline.yaml:", mistake.getValue()).err())
          .doesNotContain("hunter22", Db.PASSWORD);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "MARIADB|enum('z','m','a')|'z';'m';'a'|table: t",
        "MARIADB|enum('z','m','a')|'z';'m';'a'|query: select * from t, key: [k]",
        "MARIADB|set('z','m','a')|'z';'m';'a'|table: t",
        "MARIADB|float|0.1;0.7;16777215|table: t",
        "MYSQL|enum('z','m','a')|'z';'m';'a'|query: select * from t, key: [k]",
        "MYSQL|set('z','m','a')|'z';'m';'a'|table: t",
        "MYSQL|float|0.1;0.7;16777215|table: t"
      })
  void keysThatMariaDbSortsOrSpellsInAWayOfItsOwnAllArrive(
      Db.Kind kind, String type, String values, String source) throws Exception {
    db = Db.create(kind, folder);
    db.execute("create table t (k " + type + " primary key, updated_at datetime(6) not null)");
    for (String value : values.split(";")) {
      db.execute("insert into t values (" + value + ", '2026-01-01')");
    }
    pipeline(
        "coordinator: {"
            + db.login()
            + ", "
            + source
            + ", cursor: updated_at, batch_rows: 2}\n"
            + "emitter: {type: jdbc}\n"
            + "outputs: {out: {type: files, path: out, sql: \"select replace(k::varchar || ';',"
            + " '.0;', ';') k from batch\"}}\n");
    run();
    run().says("nothing new");
    assertThat(
            linesIn("out").stream().map(line -> parse(line).get("k").asString().replace(";", "")))
        .containsExactlyInAnyOrder(values.replace("'", "").split(";"));
  }

  @Test
  void timesInSqliteArriveOnceHoweverTheyAreSpelt() throws Exception {
    table(Db.Kind.SQLITE, BY_TIME + ", batch_rows: 1");
    insert("2026-01-31T01:00:00Z", 1);
    insert("2026-01-31T08:00:09Z", 2);
    insert("2026-01-31T08:00:09.5Z", 3);
    run();
    insert("2026-01-31 08:00:10", 4);
    run();
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);

    insert("2026-01-31 12:00:00+09:00", 5);
    txn("run")
        .exits(1)
        .says("sorts the cursor 2026-01-31 08:00:10 before 2026-01-31 12:00:00+09:00");
  }
}
