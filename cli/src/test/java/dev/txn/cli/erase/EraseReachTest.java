package dev.txn.cli.erase;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code txn erase} takes only the person's rows, and says where it cannot tell them. */
class EraseReachTest extends WithPeople {
  @Test
  void withoutInputRowsGoOnlyByAnUnchangedCopyOfTheColumn() throws Exception {
    Map<String, String> copies =
        Map.of(
            "renamed", "select id, user_id as who from batch",
            "joined", "select b.* from tiers left join batch b using (user_id) where id > 0",
            "stepped", "with w as (from both_halves) select id, w.user_id from w",
            "grouped", "select user_id, max(id) id from (from batch) group by all");
    Map<String, String> changed =
        Map.of(
            "lowered", "select id, lower(user_id) as user_id from batch",
            "replaced", "select * replace (md5(user_id) as user_id) from batch",
            "swapped", "select id, id::varchar user_id from batch",
            "mixed", "from batch union all select id, upper(user_id) user_id from batch",
            "aliased",
                "select id, user_id from (select id, upper(user_id), user_id u from batch) t(id,"
                    + " user_id)");
    write("tiers.csv", "user_id\nann\n" + GONE + "\n");
    pipeline(
        CONSUMED.replace("input: 7d", "input: 0s")
            + Stream.concat(copies.entrySet().stream(), changed.entrySet().stream())
                .map(
                    each ->
                        "  %s: {type: files, path: out/%<s, sql: '%s'}\n"
                            .formatted(each.getKey(), each.getValue()))
                .collect(joining())
            + "lookups: {tiers: {type: csv, path: tiers.csv}}\n"
            + "steps: {both_halves: 'from batch where id = 1 union all from batch where id > 1'}");
    add(1, "ann", GONE);
    run();

    String said = erase().exits(3).out();

    for (String output : copies.keySet()) {
      assertThat(idsIn("out/" + output)).as(output).containsExactly(1L);
      assertThat(said).doesNotContain(output + "\"");
    }
    for (String output : changed.keySet()) {
      assertThat(idsIn("out/" + output)).as(output).contains(1L, 2L);
      assertThat(said).contains("output \"" + output + "\": transaction 1 cannot be replayed");
    }
  }

  @Test
  void theSameNumberInAnotherStreamStays() throws Exception {
    pipeline(
        """
        name: p
        coordinator: {type: files, path: "in/{stream}/*", settle: 0s, after: delete}
        emitter: {type: csv}
        keep: {input: 0s}
        outputs:
          users: {type: files, path: users, sql: from stream.users}
          orders: {type: files, path: orders, sql: from stream.orders}
          open: {type: state, key: [id], sql: from stream.orders}
        """);
    write("in/users/1", "id,name\n7," + GONE + "\n8,bob\n");
    write("in/orders/1", "id,buyer\n7,bob\n");
    run();

    txn("erase", "--column", "id", "--value", "7", "--stream", "users", "--yes").exits(0);

    assertThat(
            query(
                "select id from users union all select id from orders union all select id from"
                    + " open"))
        .containsExactly("8", "7", "7");
    assertThat(traces()).isEmpty();
  }

  @Test
  void aSecondErasureWorksThoughTheStateThatSqlLookedUpIsNoLongerKnown() throws Exception {
    pipeline(
        CONSUMED
            + "  users: {type: state, key: [user_id], sql: 'select user_id,"
            + " coalesce(any_value(old.n), 0) + count(*) n from batch left join old using (user_id)"
            + " group by user_id'}\n"
            + "lookups: {old: {type: state, output: users, keys: select user_id from batch}}");
    for (long first : List.of(1, 4, 7)) {
      add(first, "ann", GONE, "bob");
    }
    run();
    txn("prune", "--before", "2", "--yes").exits(0);
    txn("erase", "--column", "user_id", "--value", "ann", "--yes")
        .exits(0)
        .says("All undo is deleted");

    erase().exits(0).says("rows go by the outputs' own columns");

    assertThat(query("from users")).containsExactly("bob,3");
    assertThat(traces()).isEmpty();
    txn("verify").exits(0);
  }

  @Test
  void theResultNamesRemovedOutputsMentionsAndSharedKeys() throws Exception {
    String source =
        SOURCE + "  last: {type: state, key: [k], sql: 'select 1 k, user_id from batch'}\n";
    pipeline(source + "  old: {type: files, path: old}");
    write("in/1001", "{\"id\":1,\"user_id\":\"ann\",\"to\":\"" + GONE + "\"}\n");
    add(2, GONE);
    run();
    pipeline(source);
    txn("adopt", "--yes").exits(0);

    erase()
        .exits(3)
        .says(
            "output \"old\", which the pipeline no longer has",
            "other records that mention the value, in the kept input of transaction 1",
            "output \"last\", if those records gave it the value",
            "Output \"last\" is not keyed by this column");

    assertThat(query("from last")).containsExactly("1,ann");
  }

  @Test
  void aRowThatUndoPutsBackIsListed() throws Exception {
    try (Connection database =
            DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("out.db"));
        Statement statement = database.createStatement()) {
      statement.executeUpdate(
          "create table t (id bigint, user_id text primary key); insert into t values (0, '"
              + GONE
              + "')");
    }
    pipeline(SOURCE + "  t: {type: jdbc, url: 'jdbc:sqlite:out.db', table: t, key: [user_id]}");
    add(1, GONE);
    run();

    erase()
        .exits(3)
        .says("output \"t\", which has the value in a row that no erased record gave it");
  }

  @Test
  void aPreparedTransactionIsNotSentWhereItCannotBeErased() throws Exception {
    pipeline(
        SOURCE
            + "  x: {type: exec, command: [sh, -c, 'test -e up && cat > sent']}\n"
            + "retry: {attempts: 1}");
    add(1, GONE);
    txn("run").exits(1);
    write("up", "");

    erase().exits(2).says("transaction 1 has yet to go to output \"x\"", "txn skip");

    assertThat(folder.resolve("sent")).doesNotExist();
  }

  @Test
  void anEmptiedPartitionIsDeletedBehindALink() throws Exception {
    shell("mkdir -p volume/theirs/a=1 && ln -s volume out");
    load(SOURCE + "  parts: {type: files, path: out, partition_by: [user_id]}");
    assertThat(folder.resolve("volume/user_id=" + GONE)).exists();

    erase().exits(0);

    assertThat(folder.resolve("volume/user_id=" + GONE)).doesNotExist();
    assertThat(folder.resolve("volume/theirs/a=1")).exists();
    assertThat(query("select sum(id) from parts")).containsExactly("25");
  }

  @Test
  void noFolderOfACompactionKeepsTheValueInItsName() throws Exception {
    load(SOURCE + "  parts: {type: files, path: out, partition_by: [user_id]}");
    txn("compact").exits(0);
    assertThat(folder.resolve("out/.txn-p/merged/user_id=" + GONE)).exists();

    erase().exits(0);

    assertThat(traces()).isEmpty();
  }
}
