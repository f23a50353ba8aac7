package dev.txn.cli.mirror;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.cli.Db;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Copies streams into tables that have constraints, or that are not txn's alone. */
class MirrorTablesTest extends InMirror {
  private static final String LINKED = "key: [id], columns: {id: bigint, v: bigint}";

  private void into(Db.Kind kind, String... tables) throws SQLException {
    db = Db.create(kind, folder);
    db.execute(tables);
  }

  private void mirrorRejecting(String streams, String output) throws IOException {
    mirror(streams, output);
    append("pipeline.yaml", "on_bad_record: reject\n");
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRES,restrict",
    "POSTGRES,cascade",
    "MARIADB,restrict",
    "MYSQL,cascade",
    "SQLITE,no action",
    "SQLITE,cascade"
  })
  void parentsAreWrittenFirstAndDeletedLast(Db.Kind kind, String onDelete) throws Exception {
    into(
        kind,
        "create table orders (id bigint primary key, v bigint, note varchar(9) default 'none')",
        "create table items (id bigint primary key, v bigint, foreign key (v) references orders"
            + " (id) on delete "
            + onDelete
            + ")");
    mirrorRejecting("items: {" + LINKED + "}, orders: {" + LINKED + "}", "delete_when: 'v = 0'");
    add("items", "1=1 2=1 3=2");
    commit("orders", "1=7 2=7");
    db.execute("update orders set note = 'mine' where id = 1");
    add("items", "1=0 2=3 4=99");
    commit("orders", "1=0 3=7");
    assertThat(rows("orders") + ", " + rows("items")).isEqualTo("2=7 3=7, 2=3 3=2");
    assertThat(query("select raw from rejects")).singleElement().asString().contains("4,99");
    rewind(1);
    assertThat(select("id, note", "orders", "true") + ", " + rows("items"))
        .isEqualTo("1=mine 2=none, 1=1 2=1 3=2");
  }

  @ParameterizedTest
  @EnumSource
  void anErasurePastUndoAddsNoColumn(Db.Kind kind) throws Exception {
    into(kind);
    mirror("t: {" + KEYED + "}", DELETES);
    append("pipeline.yaml", "keep: {undo: 0s}\n");
    commit("t", "1=p 2=q");
    txn("erase", "--column", "id", "--value", "2", "--yes").exits(0);
    assertThat(select("*", "t", "true")).as("id, v and _txid").isEqualTo("1=p=1");
  }

  @ParameterizedTest
  @EnumSource
  void rowsThatReferToEachOtherFindAnOrder(Db.Kind kind) throws Exception {
    into(
        kind,
        "create table t (id bigint primary key, v bigint, foreign key (v) references t (id))");
    mirrorRejecting("t: {complete: true, " + LINKED + "}", "");
    commit("t", "1=2 2=3 3=null 4=3 5=4");
    commit("t", "1=6 6=null");
    assertThat(rows("t")).isEqualTo("1=6 6=null");
    rewind(1);
    assertThat(rows("t")).isEqualTo("1=2 2=3 3=null 4=3 5=4");
  }

  @ParameterizedTest
  @EnumSource
  void aFailureOfOneTableLeavesAllAsTheyWere(Db.Kind kind) throws Exception {
    into(
        kind,
        "create table z (id bigint primary key, v varchar(9))",
        "create table other (z bigint, foreign key (z) references z (id))");
    mirrorRejecting("a: {" + KEYED + "}, z: {" + KEYED + "}", DELETES);
    add("a", "0=a");
    commit("z", "1=a");
    db.execute("insert into other values (1)");
    add("a", "1=a");
    add("z", "1=x 2=b");
    txn("run").exits(1).says("cannot delete rows from z", "deletes: flag");
    assertThat(rows("a") + ", " + rows("z")).isEqualTo("0=a, 1=a");
    db.execute("delete from other");
    run();
    assertThat(rows("a") + ", " + rows("z")).isEqualTo("0=a 1=a, 2=b");
  }

  @ParameterizedTest
  @EnumSource
  void uniqueValuesMoveAlongAndASwapIsNeverRejected(Db.Kind kind) throws Exception {
    into(kind, "create table t (id bigint primary key, v varchar(9) not null unique)");
    mirrorRejecting("t: {" + KEYED + "}", DELETES);
    commit("t", "1=a 2=b 3=c 4=d 5=e 6=f");
    commit("t", "0=a 1=b 2=c 3=d 4=x 5=z 6=e");
    assertThat(rows("t")).isEqualTo("0=a 1=b 2=c 3=d 5=z 6=e");
    commit("t", "1=z 2=z 7=y");
    assertThat(query("select count(*) from rejects")).containsExactly("2");
    add("t", "1=c 2=b");
    txn("run").exits(1).says("swap", "drop that constraint");
    assertThat(query("select count(*) from rejects")).containsExactly("2");
    rewind(1);
    assertThat(rows("t")).isEqualTo("1=a 2=b 3=c 4=d 5=e 6=f");
  }

  @Test
  void aDeferrableIndexTakesASwap() throws Exception {
    into(Db.Kind.POSTGRES, "create table t (id bigint primary key, v text unique deferrable)");
    mirror("t: {" + COMPLETE + "}", "");
    commit("t", "1=a 2=b");
    commit("t", "1=b 2=a");
    assertThat(rows("t")).isEqualTo("1=b 2=a");
  }

  @ParameterizedTest
  @EnumSource
  void aRefusedRowOfACompleteBatchKeepsItsKeyAndNoOtherKeyIsLost(Db.Kind kind) throws Exception {
    into(kind, "create table t (id bigint primary key, v varchar(9) not null)");
    mirrorRejecting("t: {" + COMPLETE + "}", "");
    commit("t", IntStream.rangeClosed(1, 2500).mapToObj(id -> id + "=a").collect(joining(" ")));
    commit(
        "t",
        IntStream.rangeClosed(2, 2500)
            .mapToObj(id -> id + (id == 2100 ? "=null" : "=a"))
            .collect(joining(" ")));
    assertThat(select("count(*), min(id)", "t", "v = 'a'")).isEqualTo("2499=2");
    add("t", "2=a null=b");
    run().says("no missing key is deleted");
    assertThat(select("count(*)", "t", "true")).isEqualTo("2499");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES,key: [id]", "MARIADB,key: [id]", "MYSQL,key: []", "SQLITE,key: []"})
  void aCompleteBatchIsRefusedForATableThatAnotherPipelineWrites(Db.Kind kind, String key)
      throws Exception {
    into(kind);
    mirror("t: {" + ID_AND_V + "}", key);
    write("past/t/a", "{\"id\":9,\"v\":\"past\"}\n");
    write(
        "past.yaml",
        Files.readString(folder.resolve("pipeline.yaml"))
            .replace("name: p", "name: past")
            .replace("in/", "past/"));
    txn("run", "past.yaml").exits(0);
    mirror("t: {complete: true, " + ID_AND_V + "}", key);
    add("t", "1=a");
    txn("run").exits(1).says("the pipeline \"past\" writes to that table too");
    assertThat(rows("t")).isEqualTo("9=past");
  }

  @Test
  void aCompleteBatchCannotReplaceRowsThatHaveNoTxid() throws Exception {
    into(Db.Kind.SQLITE, "create table t (id bigint, v text)");
    mirror("t: {complete: true, " + ID_AND_V + "}", "");
    add("t", "1=a");
    txn("run").exits(1).says("on_complete: append");
    mirror("t: {complete: true, " + ID_AND_V + "}", "on_complete: append");
    commit("t", "2=b");
    assertThat(rows("t")).isEqualTo("1=a 2=b");
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRES,n,70,63 bytes",
    "MYSQL,n,70,64 characters",
    "SQLITE,TXN_marks,1,of its own",
    "SQLITE,sqlite_x,1,for itself"
  })
  void aNameThatTheDatabaseCannotHaveIsRefusedFirst(
      Db.Kind kind, String name, int times, String why) throws Exception {
    into(kind);
    mirror("", "");
    add("fine", "1=a");
    add(name.repeat(times), "1=a");
    assertThat(txn("run").says(why).exit()).isNotZero();
    assertThatThrownBy(() -> rows("fine")).isInstanceOf(SQLException.class);
  }
}
