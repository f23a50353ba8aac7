package dev.txn.cli.tables;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tables that are read by a cursor: each version of a row arrives once. */
class CursorTablesTest extends CopyInFolder {
  private static final String ORDERS =
      "create table orders (id int primary key, note varchar(20), changed TIME)";

  @ParameterizedTest
  @EnumSource
  void findsLateRowsUpdatesWithinATickAndNullCursors(Db.Kind kind) throws Exception {
    create(
        kind,
        ORDERS,
        "insert into orders values (1, 'old', '2020-01-01 00:00:00'), (2, 'a', '2020-03-01"
            + " 10:00:00'), (3, 'none', null)");
    copy("tables: ['*'], cursor: changed");
    run();
    assertIdle();
    sql(
        "update orders set note = 'b' where id = 2",
        "insert into orders values (4, 'late', '2020-03-01 09:30:00')");
    run();
    sql(
        "update orders set note = 'a' where id = 2",
        "update orders set note = 'still none' where id = 3");
    run();
    sql(
        "update orders set note = 'new', changed = '2020-04-01 00:00:00' where id = 1",
        "insert into orders values (5, 'future', '2037-01-01 00:00:00')");
    run();
    sql("insert into orders values (6, 'present', '2020-04-02 00:00:00')");
    run();
    assertIdle();
    assertThat(logged("orders", "id", "note"))
        .containsExactly(
            "1|old",
            "2|a",
            "3|none",
            "2|b",
            "4|late",
            "2|a",
            "3|still none",
            "1|new",
            "5|future",
            "6|present");
    assertThat(mirrored("orders", "id, note"))
        .isEqualTo(db.rows("select id, note from orders order by id"));
  }

  /**
   * Small chunks, so that they are cut, merged and layered, with writes between the pieces of the
   * load.
   */
  @ParameterizedTest
  @EnumSource
  void randomWritesArriveOnce(Db.Kind kind) throws Exception {
    create(
        kind,
        "create table t (shop varchar(9), id int, v int, changed TIME not null, primary key (shop,"
            + " id))");
    copy("tables: [t], cursor: changed, batch_rows: 7, late: 10m, zone: UTC", "outputs:\n" + LOG);
    Random random = new Random(kind.ordinal());
    List<String> shops = List.of("a", "B", "it''s", "é?\\");
    Map<String, String> latest = new HashMap<>();
    Set<String> keys = new HashSet<>();
    int version = 0;
    for (int round = 0; round < 7; round++) {
      List<String> writes = new ArrayList<>();
      for (int i = round % 4 == 0 ? 40 : 4; i > 0; i--) {
        String shop = shops.get(random.nextInt(shops.size()));
        int id = random.nextInt(20);
        String time = "2020-01-01 %02d:0%d:00".formatted(round / 2, random.nextInt(3));
        writes.add(
            keys.add(shop + id)
                ? "insert into t values ('%s', %d, %d, '%s')".formatted(shop, id, ++version, time)
                : "update t set v = %d, changed = '%s' where shop = '%s' and id = %d"
                    .formatted(++version, time, shop, id));
      }
      sql(writes.toArray(String[]::new));
      txn("run", "--max-txns", round < 2 ? "2" : "99").exits(0);
    }
    assertThat(logged("t", "v")).doesNotHaveDuplicates();
    logged("t", "shop", "id", "v")
        .forEach(row -> latest.put(row.substring(0, row.lastIndexOf('|')), row));
    assertThat(latest.values())
        .containsExactlyInAnyOrderElementsOf(db.rows("select shop, id, v from t"));
  }

  @ParameterizedTest
  @EnumSource
  void theLastPieceOfTheLoadBringsAllTablesToOneSnapshot(Db.Kind kind) throws Exception {
    create(
        kind,
        "create table orders (id int primary key)",
        "create table items (id int primary key, of_order int, foreign key (of_order) references"
            + " orders (id))",
        "create table colours (id int primary key)",
        "insert into colours values (1)",
        "insert into orders values (1), (2), (3)",
        "insert into items values (1, 1), (2, 1), (3, 2), (4, 3)");
    copy(
        "tables: ['*'], cursor: id, batch_rows: 2",
        "streams: {colours: {complete: true}}\noutputs:\n" + LOG + MIRROR);
    txn("run", "--max-txns", "1").exits(0);
    assertThat(mirrored("orders", "id")).containsExactly("1", "2");
    assertThat(mirrored("items", "id")).isEmpty();
    assertThat(mirrored("colours", "id")).isEmpty();
    sql("insert into orders values (0), (9)", "insert into items values (0, 0), (9, 9)");
    run();
    assertThat(logged("orders", "id")).containsExactlyInAnyOrder("0", "1", "2", "3", "9");
    assertThat(logged("items", "id")).containsExactlyInAnyOrder("0", "1", "2", "3", "4", "9");
    assertThat(mirrored("colours", "id")).containsExactly("1");
    int loaded = ofTransactions("txid").size();
    sql(
        "insert into orders values (10), (11), (12)",
        "insert into items values (10, 10), (11, 11), (12, 12)");
    run();
    assertThat(ofTransactions("txid")).hasSize(loaded + 1);
  }

  @ParameterizedTest
  @EnumSource(names = "SQLITE", mode = EnumSource.Mode.EXCLUDE)
  void noCommitShowsAnItemWithoutItsOrder(Db.Kind kind) throws Exception {
    create(
        kind,
        "create table orders (id int primary key)",
        "create table items (id int primary key)",
        "create table totals (id int primary key)");
    copy("tables: ['*'], cursor: id", "streams: {totals: {complete: true}}\noutputs:\n" + LOG);
    AtomicBoolean isDone = new AtomicBoolean();
    FutureTask<Integer> writer =
        new FutureTask<>(
            () -> {
              int id = 0;
              try (Connection connection = db.connect()) {
                connection.setAutoCommit(false);
                for (; !isDone.get(); id++) {
                  for (String table : List.of("orders", "items", "totals")) {
                    Db.execute(connection, "insert into " + table + " values (" + id + ")");
                  }
                  connection.commit();
                }
              }
              return id;
            });
    new Thread(writer).start();
    try {
      for (int i = 0; i < 4; i++) {
        run();
        assertThat(logged("items", "id"))
            .isEqualTo(logged("orders", "id"))
            .hasSameSizeAs(logged("totals", "id"));
      }
    } finally {
      isDone.set(true);
    }
    int written = writer.get();
    run();
    assertThat(logged("orders", "id")).hasSize(written);
  }

  @ParameterizedTest
  @EnumSource
  void equalRowsWithNoKeyArriveOnceEach(Db.Kind kind) throws Exception {
    create(
        kind,
        "create table whole (a int)",
        "create table events (a int, changed TIME not null)",
        "create index by_time on events (changed)",
        "create table loose (a int, changed TIME)",
        "insert into whole values (1), (1)",
        "insert into events values (1, '2020-01-01 10:00:00'), (1, '2020-01-01 10:00:00'), (1,"
            + " '2020-01-01 10:00:00'), (2, '2020-01-01 10:01:00')",
        "insert into loose values (1, null), (1, null), (2, '2020-01-01 10:00:00'), (3, '2020-01-01"
            + " 10:01:00'), (4, '2020-01-01 10:02:00')");
    copy("tables: ['*'], cursor: changed, batch_rows: 1", "outputs:\n" + LOG);
    run();
    assertIdle();
    sql(
        "insert into events values (1, '2020-01-01 10:00:00')",
        "insert into loose values (1, null)");
    run();
    assertThat(logged("whole", "a")).containsExactly("1", "1");
    assertThat(logged("events", "a")).containsExactly("1", "1", "1", "2", "1");
    assertThat(logged("loose", "a")).containsExactly("1", "1", "2", "3", "4", "1");
  }

  @ParameterizedTest
  @EnumSource
  void aReplayNeedsOnlyTheMetadata(Db.Kind kind) throws Exception {
    create(
        kind,
        ORDERS,
        "create table whole (a int)",
        "insert into whole values (1), (2)",
        "insert into orders values (1, 'a', '2020-03-01 10:00:00'), (2, 'b', '2020-03-01"
            + " 10:00:00'), (3, 'c', '2020-03-01 10:05:00')");
    copy("tables: ['*'], cursor: changed, batch_rows: 2", "keep: {input: 0s}\noutputs:\n" + LOG);
    run();
    txn("replay", "--txid", "1..", "--yes").exits(0);
    sql(
        "insert into orders values (4, 'late', '2020-03-01 09:59:00'), (5, 'none', null), (6,"
            + " 'new', '2020-03-01 10:06:00')");
    run();
    sql("insert into orders values (7, 'newer', '2020-03-01 10:07:00')");
    run();
    sql("insert into orders values (8, 'unread', '2020-03-01 10:08:00')");
    txn("replay", "--txid", "3..", "--yes").exits(0);
    txn("rewind", "--to", "2", "--yes").exits(0);
    run();
    assertThat(logged("orders", "id")).containsExactly("1", "2", "3", "4", "5", "6", "7", "8");
  }

  @Test
  void theFingerprintOfALargeWindowShowsOneUpdate() throws Exception {
    create(
        Db.Kind.POSTGRES,
        ORDERS,
        "insert into orders select i, 'a', '2020-01-01' from generate_series(1, 5000) i");
    copy("tables: [orders], cursor: changed, batch_rows: 2000", "outputs:\n" + LOG);
    run();
    assertIdle();
    sql(
        "update orders set note = 'b' where id = 2500",
        "update orders set note = note where id = 1");
    run();
    assertThat(logged("orders", "id", "note")).hasSize(5001).endsWith("2500|b");
  }

  @Test
  void theWindowClosesOnceLateHasPassed() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id integer primary key, v int)",
        "insert into t values (1, 1), (5, 1)");
    copy("tables: [t], cursor: id, late: 0s", "outputs:\n" + LOG);
    run();
    assertIdle();
    sql("insert into t values (3, 1), (6, 1)");
    run();
    assertThat(logged("t", "id")).containsExactly("1", "5", "6");
    sql("delete from t");
    assertIdle();
    sql("insert into t values (1, 2)");
    run();
    assertThat(logged("t", "id", "v")).endsWith("1|2");
  }

  @Test
  void sqliteTimesMayHaveAnyNotationButMustBeTimes() throws Exception {
    create(Db.Kind.SQLITE, ORDERS, "insert into orders values (1, 'a', '2020-03-02T01:00:00Z')");
    copy("tables: [orders], cursor: changed", "outputs:\n" + LOG);
    run();
    sql("insert into orders values (2, 'b', '2020-03-01 20:00:00.5-08:00')");
    run();
    assertThat(logged("orders", "id")).containsExactly("1", "2");
    sql("insert into orders values (3, 'c', 'yesterday')");
    txn("run").exits(1).says("'yesterday'", "complete: true");
  }

  @Test
  void skipSaysThatTheRowsOfAFailedTransactionComeAgain() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id integer primary key, v text)",
        "insert into t values (1, 'x')");
    String outputs =
        "outputs:\n  mirror: {type: state, table: '{stream}', sql: 'select id, %s v from batch'}\n";
    copy("tables: ['*'], cursor: id", outputs.formatted("v::int"));
    txn("run").exits(1);
    txn("skip", "--txid", "1").exits(3).says("does not pass over its rows");
    txn("skip", "--txid", "1", "--yes").exits(0).says("the same rows again", "--max-rejects");
    txn("replay", "--txid", "1", "--accept-changed").exits(3).says("needs no replay");
    copy("tables: ['*'], cursor: id", outputs.formatted("upper(v)"));
    run();
    assertThat(mirrored("t", "id, v")).containsExactly("1|X");
  }

  @Test
  void aMirrorOfOneTableIsNotHealthyAfterASkipUntilItIsResynced() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id integer primary key, v text)",
        "insert into t values (1, '1')");
    String outputs =
        "outputs:\n  mirror: {type: state, key: id, sql: 'select id, v::int v from batch'}\n";
    copy("table: t, cursor: id", outputs);
    run();
    sql("insert into t values (2, 'x')");
    txn("run").exits(1);

    txn("skip", "--txid", "2", "--yes").exits(0).says("differs from the source");
    run();
    txn("inspect").says("failing");
    sql("update t set v = '2' where id = 2");
    txn("resync", "--yes").exits(0);
    assertThat(inspect().get("health").asString()).isEqualTo("ok");
  }

  @Test
  void theColumnsOfATableAreNotCalledGuessed() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id integer primary key, v text)",
        "insert into t values (1, 'x')");
    copy("table: t, cursor: id", TO_OUT);
    for (String command : List.of("check", "preview", "run")) {
      Ran ran = txn(command).exits(0).says("v varchar");
      assertThat(ran.out() + ran.err()).doesNotContain("guessed");
    }
  }

  @Test
  void eachPieceOfAFirstLoadIsJoinedWithAWholeTable() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table orders (id integer primary key, shop int)",
        "create table shops (shop integer primary key)",
        "insert into shops values (7)",
        "insert into orders values (1, 7), (2, 7), (3, 7), (4, 7), (5, 7)");
    copy(
        "tables: ['*'], cursor: id, batch_rows: 2",
        "outputs:\n"
            + LOG
            + "  out: {type: files, path: out, sql: from stream.orders join stream.shops using"
            + " (shop) order by id}\n");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L, 5L);
    assertThat(logged("shops", "shop")).containsExactly("7");
    txn("verify").exits(0);
  }

  @Test
  void theNewRowsOfOneTableCannotBeComplete() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id integer primary key)",
        "insert into t values (1), (2), (3)");
    pipeline(
        "coordinator: {"
            + db.login()
            + ", table: t, cursor: id, batch_rows: 2}\nemitter: {type: jdbc, complete: true}\n"
            + TO_OUT);
    txn("run").exits(2).says("\"complete\"", "\"cursor\"");
  }

  @Test
  void aMirrorThatIsAddedLaterSaysThatItLacksTheEarlierRows() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id integer primary key)",
        "create table whole (n integer primary key)",
        "insert into t values (1)",
        "insert into whole values (1)");
    copy("tables: ['*'], cursor: id", "outputs:\n" + LOG);
    run();
    copy("tables: ['*'], cursor: id");
    assertThat(run().says("output \"mirror/t\" is new", "txn resync").err())
        .doesNotContain("mirror/whole");
    assertThat(run().remarks()).doesNotContain("warning");
  }
}
