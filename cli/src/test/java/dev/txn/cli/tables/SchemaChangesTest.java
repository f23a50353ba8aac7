package dev.txn.cli.tables;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.engine.support.Folders;
import java.sql.Connection;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tables and columns that change between runs, and the choice of tables. */
class SchemaChangesTest extends CopyInFolder {
  private static final String[] PEOPLE = {
    "create table people (id int primary key, name varchar(9), age smallint, changed TIME)",
    "insert into people values (1, 'old', 1, '2020-01-01 00:00:00'), (2, 'recent', 2, '2020-06-01"
        + " 00:00:00')"
  };

  @ParameterizedTest
  @EnumSource
  void columnsAreFollowedAndNoRowIsAppendedTwice(Db.Kind kind) throws Exception {
    create(kind, PEOPLE);
    copy("tables: ['*'], cursor: changed", "keep: {input: 0s}\noutputs:\n" + LOG + MIRROR);
    run();
    sql("alter table people add column tier int default 3");
    run();
    txn("replay", "--txid", "2", "--yes").exits(0);
    assertThat(mirrored("people", "id, tier")).containsExactly("1|3", "2|3");
    sql("alter table people drop column name");
    if (kind != Db.Kind.SQLITE) {
      sql(
          kind == Db.Kind.POSTGRES
              ? "alter table people alter age type bigint"
              : "alter table people modify age bigint");
    }
    sql("insert into people values (3, 5000000000, '2020-06-01 00:00:00', 4)");
    run();
    assertIdle();
    assertThat(mirrored("people", "id, age, tier"))
        .containsExactly("1|1|3", "2|2|3", "3|5000000000|4");
    assertThat(logged("people", "id")).containsExactly("1", "2", "3");
  }

  @ParameterizedTest
  @EnumSource
  void aMirrorWithTheOldPrimaryKeyIsRefusedUntilItIsFilledAgain(Db.Kind kind) throws Exception {
    create(
        kind, "create table t (id int primary key, v int not null)", "insert into t values (1, 1)");
    Db mirror = Db.create(kind, folder);
    copy("tables: ['*']", "outputs:\n  mirror: {" + mirror.login() + ", table: '{stream}'}\n");
    run();
    sql(
        "drop table t",
        "create table t (id int, v int, primary key (id, v))",
        "insert into t values (1, 1), (1, 2)");
    txn("run").exits(2).says("txn adopt");
    txn("adopt", "--yes").exits(0);
    txn("run", "--max-rejects", "9")
        .says("has the primary key [id], and its stream has the key [id, v]", "drop the table");
    assertThat(mirror.rows("select id, v from t")).containsExactly("1|1");
    mirror.execute("drop table t");
    txn("adopt", "--yes").exits(0);
    txn("resync", "--yes").exits(0);
    assertThat(mirror.rows("select id, v from t order by v")).containsExactly("1|1", "1|2");
    txn("verify", "--source").exits(0);
  }

  @Test
  void aKeyThatDoesNotTellTheRowsApartIsRefused() throws Exception {
    create(
        Db.Kind.SQLITE,
        "create table t (id primary key, email text)",
        "insert into t values (1, 'a'), ('2', 'b'), (2, 'b')");
    copy("tables: ['*']", "streams: {t: {key: [email]}}\noutputs:\n" + MIRROR);
    txn("run")
        .exits(1)
        .says("2 rows of the table have the key email = b, and", "hint: set streams.t.key to");
    Folders.delete(folder.resolve(".txn"));
    copy("tables: ['*']", "outputs:\n" + MIRROR);
    txn("run").exits(1).says("2 rows of the table have the key id = 2, and");
    copy("tables: ['*']", "streams: {t: {key: []}}\noutputs:\n" + MIRROR);
    run();
    assertThat(mirrored("t", "email")).containsExactly("a", "b", "b");
  }

  @Test
  void aQueryOverFilesWhoseColumnsDifferGetsAWarning() throws Exception {
    create(Db.Kind.SQLITE, PEOPLE);
    copy(
        "tables: ['*'], cursor: changed",
        "outputs: {lake: {type: files, path: '{stream}', format: parquet}}\n");
    String query = "from '" + folder + "/people/*.parquet'";
    run();
    sql("insert into people values (3, 'c', 3, '2020-06-02 00:00:00')");
    run();
    assertThat(txn("query", query).exits(0).toString()).doesNotContain("differ");
    sql(
        "alter table people add column tier int",
        "insert into people values (4, 'd', 4, '2020-06-03 00:00:00', 4)");
    run();
    txn("query", query).exits(0).says("differ in their columns", "union_by_name");
  }

  @ParameterizedTest
  @EnumSource
  void tablesAreAddedRenamedDroppedAndCreatedAnew(Db.Kind kind) throws Exception {
    create(kind, PEOPLE);
    copy("tables: ['*'], cursor: changed");
    run();
    sql(
        "create table pets (id int primary key)",
        "insert into pets values (7)",
        "alter table people rename to persons");
    run().says("people");
    assertThat(mirrored("pets", "id")).containsExactly("7");
    assertThat(mirrored("persons", "id")).containsExactly("1", "2");
    assertThat(mirrored("people", "id")).containsExactly("1", "2");
    sql(
        PEOPLE[0],
        "insert into people values (9, 'other', 9, '2019-01-01 00:00:00')",
        "delete from pets");
    run().says("people was created anew");
    sql("insert into people values (10, 'next', 9, '2019-02-01 00:00:00')");
    run();
    assertThat(mirrored("people", "id")).containsExactly("9", "10");
    assertThat(mirrored("pets", "id")).isEmpty();
  }

  @Test
  void idsThatStartAgainAreRead() throws Exception {
    create(
        Db.Kind.POSTGRES,
        "create table t (id serial primary key, v text)",
        "insert into t (v) values ('a'), ('b'), ('c')");
    copy("tables: [t], cursor: id, late: 0s");
    run();
    assertIdle();
    sql("truncate t restart identity", "insert into t (v) values ('d')");
    run().says("started again");
    assertThat(logged("t", "v")).containsExactly("a", "b", "c", "d");
    assertThat(mirrored("t", "v")).containsExactly("d");
  }

  @Test
  void aCursorChangesOnlyByWayOfACompleteBatch() throws Exception {
    create(Db.Kind.SQLITE, PEOPLE);
    copy("tables: ['*'], cursor: changed");
    run();
    copy("tables: ['*'], cursor: id");
    txn("run")
        .exits(2)
        .says("was read by the cursor \"changed\"", "\"complete: true\" under streams.people");
    copy(
        "tables: ['*'], cursor: id",
        "streams: {people: {complete: true}}\noutputs:\n" + LOG + MIRROR);
    run();
    copy("tables: ['*']", "streams: {people: {cursor: id}}\noutputs:\n" + LOG + MIRROR);
    run();
    sql("insert into people (id) values (3)");
    run();
    assertThat(logged("people", "id")).containsExactly("1", "2", "3");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "SQLITE"})
  void anUnchangedTableIsReadAgainForNewSqlAndForAJoin(Db.Kind kind) throws Exception {
    create(kind, PEOPLE);
    sql("create table pets (id int)", "insert into pets values (1)");
    copy("tables: ['*']");
    run();
    assertIdle();
    copy(
        "tables: ['*']",
        "streams: {people: {sql: select id + 10 as id from batch}}\noutputs:\n"
            + LOG
            + MIRROR
            + "  out: {type: files, path: out, sql: select id from stream.people join stream.pets"
            + " using (id)}\n");
    run();
    assertThat(mirrored("people", "id")).containsExactly("11", "12");
    sql("insert into pets values (12)");
    run();
    assertThat(idsIn("out")).containsExactly(12L);
  }

  @Test
  void aStateKeepsToTableOrTables() throws Exception {
    create(Db.Kind.SQLITE, PEOPLE);
    copy("table: people, cursor: changed", TO_OUT);
    run();
    String ofStream =
        "outputs:\n  out: {type: files, path: %s, sql: select * from stream.people}\n";
    copy("tables: [people], cursor: changed", ofStream.formatted("out"));
    txn("run").exits(2).says("the state has read one table", "a state of its own");
    copy("tables: [people], cursor: changed", "state: other\n" + ofStream.formatted("more"));
    run();
    copy(
        "table: people, cursor: changed",
        "state: other\n" + TO_OUT.replace("path: out", "path: more"));
    txn("run").exits(2).says("the state has read \"tables\"", "a state of its own");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "SQLITE"})
  void oneTableOrQueryWithNoCursorIsComplete(Db.Kind kind) throws Exception {
    create(kind, PEOPLE);
    copy(kind == Db.Kind.SQLITE ? "table: people" : "query: select id from people", TO_OUT);
    run();
    assertIdle();
    sql("delete from people where id = 1");
    run();
    assertThat(idsIn("out")).containsExactly(2L);
    sql("delete from people");
    run();
    assertThat(idsIn("out")).isEmpty();
  }

  @Test
  void anotherDatabaseIsReadOnlyWhereItIsNamed() throws Exception {
    Db other = Db.create(Db.Kind.MARIADB, folder);
    other.execute("create table wanted (n int) engine = MyISAM", "create table unwanted (n int)");
    create(Db.Kind.MARIADB, PEOPLE);
    copy("tables: ['*', " + other.name() + ".w*]");
    run().says("wanted has no snapshots");
    assertThat(inspect().get("transactions").get(0).get("streams").propertyNames())
        .containsExactly("people", other.name() + "_wanted");
  }

  @Test
  void choosesTablesByNamesAndGlobs() throws Exception {
    create(
        Db.Kind.POSTGRES,
        "create schema a",
        "create schema a_b",
        "create table a.b_c (n int)",
        "create table a_b.c (n int)",
        "create table txn_marks (n int)",
        "create table tmp_1 (n int)",
        "create table \"Users\" (n int)",
        "create table \"../x\" (n int)",
        "create table \"a\"\"b\" (n int)",
        "create table parts (n int) partition by range (n)",
        "create table part_1 partition of parts default",
        "create view shown as select 1 as n",
        "create table heir () inherits (\"Users\")",
        "insert into heir values (1)",
        "insert into parts values (1)",
        "insert into \"../x\" values (1)",
        "insert into a.b_c values (1)");
    copy("tables: ['*']");
    txn("run").exits(2).says("a.b_c and a_b.c", "\"!a_b.c\"");
    copy("tables: [partz]");
    txn("run").exits(1).says("did you mean \"parts\"?");
    copy("tables: ['*', shown, '!a_b.c', '!public.tmp_*']", "outputs:\n" + LOG);
    run().says("Users is read without the rows of the tables that inherit");
    assertThat(inspect().get("transactions").get(0).get("metadata").get("tables").propertyNames())
        .containsExactly("../x", "Users", "a\"b", "a_b_c", "heir", "parts", "shown");
    assertThat(linesIn("log")).hasSize(5);
    assertThat(folder.resolve("x")).doesNotExist();
  }

  @ParameterizedTest
  @EnumSource(names = "SQLITE", mode = EnumSource.Mode.EXCLUDE)
  void aTableThatLostItsRightsIsNamed(Db.Kind kind) throws Exception {
    create(kind, PEOPLE);
    String user = db.name().substring(0, 20);
    sql(
        "create table pets (id int primary key)",
        "create user "
            + user
            + (kind == Db.Kind.POSTGRES ? " password '" : " identified by '")
            + Db.PASSWORD
            + "'",
        "grant select on people to " + user,
        "grant select on pets to " + user);
    if (kind == Db.Kind.POSTGRES) {
      // Then no second connection can share the snapshot.
      sql("alter user " + user + " connection limit 1");
    }
    db = kind == Db.Kind.MYSQL ? db.with("allowPublicKeyRetrieval=true") : db;
    String yaml =
        "name: p\ncoordinator: {"
            + db.login().replace("tester", user)
            + ", tables: ['*']}\nemitter: {type: jdbc}\noutputs:\n"
            + LOG;
    db = new Db(kind, db.url().replaceFirst("\\?.*", ""));
    pipeline(yaml);
    run();
    sql("revoke select on pets from " + user);
    txn("run").exits(1).says("table pets", "add \"!pets\" to \"tables\"");
    pipeline(yaml.replace("'*'", "'*', '!pets'"));
    run();
    if (kind == Db.Kind.POSTGRES) {
      sql("alter table people enable row level security");
      txn("run").exits(1).says("table people", "row-level security");
      assertThat(logged("people", "id")).hasSize(2);
      sql("drop owned by " + user);
    }
    sql("drop user " + user);
  }

  /** To an older snapshot the rewritten table looks empty, which would empty the mirror. */
  @Test
  void aTableThatIsRewrittenDuringTheReadIsReadAgain() throws Exception {
    create(Db.Kind.POSTGRES, PEOPLE);
    copy("tables: [people]");
    FutureTask<Ran> run = new FutureTask<>(this::run);
    try (Connection migration = db.connect()) {
      migration.setAutoCommit(false);
      Db.execute(migration, "lock table people");
      new Thread(run).start();
      while (!run.isDone()
          && db.rows("select 1 from pg_locks where not granted and relation = 'people'::regclass")
              .isEmpty()) {
        Thread.onSpinWait();
      }
      Db.execute(migration, "alter table people alter age type smallint using age + 1");
      migration.commit();
    }
    run.get();
    assertThat(mirrored("people", "age")).containsExactly("2", "3");
  }
}
