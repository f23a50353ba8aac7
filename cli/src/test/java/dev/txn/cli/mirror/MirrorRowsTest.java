package dev.txn.cli.mirror;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class MirrorRowsTest extends InMirror {
  @ParameterizedTest
  @EnumSource
  void theRowsOfAKeyApplyInOrderAndARewindBringsDeletedRowsBack(Place place) throws Exception {
    into(place);
    mirror("t: {" + KEYED + "}", DELETES + ", merge: {v: first}");
    commit("t", "1=a 2=b 3=c 4=d");
    commit("t", "1=x 2=e 2=x 2=f 3=g 9=x 5=h 5=x");
    assertThat(rows("t")).isEqualTo("2=f 3=c 4=d");
    txn("verify").exits(0);
    if (db != null) {
      db.execute("insert into t (id) values (1)");
      txn("verify").exits(3).says("transaction 2", "has changed");
    }
    rewind(1);
    assertThat(rows("t")).isEqualTo("1=a 2=b 3=c 4=d");
  }

  @ParameterizedTest
  @EnumSource
  void aFlaggedRowKeepsItsValuesAndCountsAsAbsent(Place place) throws Exception {
    into(place);
    mirror("t: {" + KEYED + "}", DELETES + ", deletes: flag, merge: {v: first}");
    commit("t", "1=a 2=b 3=c");
    commit("t", "1=x 2=x 9=x");
    String flaggedAt = select("_deleted_at", "t", "id = 1");
    commit("t", "1=x 2=again 3=later");
    assertThat(rows("t")).isEqualTo("1=a 2=again 3=c");
    assertThat(select("_deleted_at", "t", "_deleted_at is not null"))
        .isEqualTo(flaggedAt)
        .startsWith("20");
    txn("verify").exits(0);
    rewind(1);
    assertThat(select("id, v", "t", "_deleted_at is null")).isEqualTo("1=a 2=b 3=c");
  }

  @ParameterizedTest
  @EnumSource
  void aCompleteBatchWritesOnlyWhatChangedAndABadExportDeletesNothing(Place place)
      throws Exception {
    into(place);
    mirror("t: {" + COMPLETE + "}", "");
    append("pipeline.yaml", "on_bad_record: reject\n");
    commit("t", "1=a 2=b 3=c 4=null");
    commit("t", "1=a 2=B 4=null 5=e");
    assertThat(rows("t")).isEqualTo("1=a 2=B 4=null 5=e");
    if (db != null) {
      assertThat(select("id", "t", "_txid = 2")).isEqualTo("2 5");
      String images =
          parse(db.rows("select images from txn_undo where txid = 2").get(0))
              .get("table")
              .asString();
      assertThat(db.rows("select distinct c0 from " + images + " where txid = 2 order by 1"))
          .containsExactly("2", "3", "5");
    }
    for (String bad :
        List.of("", "{\"id\":1,\"v\":\"a\"}", "{\"id\":1,\"v\":\"a\"}\n{\"id\":\"two\"}\n")) {
      addJson("t", bad);
      txn("run");
      assertThat(rows("t")).isEqualTo("1=a 2=B 4=null 5=e");
    }
    rewind(1);
    assertThat(rows("t")).isEqualTo("1=a 2=b 3=c 4=null");
  }

  @ParameterizedTest
  @EnumSource
  void aStreamWithoutAKeyKeepsEqualRowsApartAndIsReplacedWhole(Place place) throws Exception {
    into(place);
    mirror("t: {complete: true, " + ID_AND_V + "}, log: {" + ID_AND_V + "}", "");
    add("log", "1=a");
    commit("t", "1=a 1=a 2=b");
    add("log", "1=a");
    commit("t", "1=a 3=c 3=c");
    assertThat(rows("t")).isEqualTo("1=a 3=c 3=c");
    assertThat(rows("log")).isEqualTo("1=a 1=a");
    txn("verify").exits(0);
    mirror(
        "t: {complete: true, " + ID_AND_V + "}, log: {" + ID_AND_V + "}",
        "sql: 'select id, upper(v) v from batch'");
    txn("replay", "--txid", "2", "--yes").exits(0);
    assertThat(rows("t")).isEqualTo("1=A 3=C 3=C");
    rewind(1);
    assertThat(rows("t")).isEqualTo("1=a 1=a 2=b");
    assertThat(rows("log")).isEqualTo("1=a");
    txn("verify").exits(0);
  }

  @ParameterizedTest
  @EnumSource
  void aCompleteBatchWithDedupeOrWithoutRowsLeavesExactlyItsRows(Place place) throws Exception {
    into(place);
    mirror("t: {" + COMPLETE + ", dedupe: {key: [id]}}", "sql: \"from batch where v <> 'x'\"");
    commit("t", "1=a 2=b");
    commit("t", "1=a 1=twice 3=c");
    assertThat(rows("t")).isEqualTo("1=a 3=c");
    commit("t", "1=x");
    assertThat(rows("t")).isEmpty();
    rewind(2);
    assertThat(rows("t")).isEqualTo("1=a 3=c");
  }

  @ParameterizedTest
  @EnumSource
  void oddNamesStayApartOrAreRefusedFirst(Place place) throws Exception {
    into(place);
    mirror("", "key: [id]");
    List<String> names = List.of("a.b_c", "a_b.c", "a\"b`'?", "x; drop table t", "users");
    for (String name : names) {
      add(name, names.indexOf(name) + "=a");
    }
    run();
    for (String name : names) {
      assertThat(rows(name)).isEqualTo(names.indexOf(name) + "=a");
    }
    add("Users", "7=b");
    if (place == Place.POSTGRES) {
      run();
      assertThat(rows("Users")).isEqualTo("7=b");
    } else {
      assertThat(txn("run").says("Users", "users").exit()).isNotZero();
    }
    assertThat(rows("users")).isEqualTo("4=a");
  }

  @ParameterizedTest
  @EnumSource(names = {"STATE", "SQLITE"})
  void anOutputThatIsNoTemplateClearsADroppedColumnOnlyInTheRowsThatItReplaces(Place place)
      throws Exception {
    into(place);
    String yaml =
        IDS.replace("columns: {id: bigint}", "complete: %s, " + ID_AND_V)
            + "outputs:\n  t: {"
            + (db == null ? "type: state" : db.login() + ", table: t")
            + ", key: [id], "
            + DELETES
            + ", sql: \"%s\"}\n";
    Callable<List<String>> kept =
        () ->
            db == null
                ? query("select id from t where w = 7 order by 1")
                : db.rows("select id from t where w = 7 order by 1");
    pipeline(yaml.formatted(false, "select *, 7 w from batch"));
    commit(".", "1=a 2=b");
    pipeline(yaml.formatted(false, "from batch"));
    commit(".", "1=A 2=x 2=B");
    assertThat(kept.call()).containsExactly("1");
    pipeline(yaml.formatted(true, "from batch"));
    commit(".", "1=A 2=B");
    assertThat(kept.call()).isEmpty();
    rewind(1);
    assertThat(kept.call()).containsExactly("1", "2");
  }

  @ParameterizedTest
  @CsvSource({"STATE,key: [id]", "STATE,key: []", "SQLITE,key: [id]", "SQLITE,key: []"})
  void anEmptyCompleteBatchIsNotRewoundWithoutItsUndo(Place place, String key) throws Exception {
    into(place);
    mirror("t: {complete: true, " + ID_AND_V + "}", key + ", sql: \"from batch where v <> 'x'\"");
    append("pipeline.yaml", "keep: {undo: 0s}\n");
    commit("t", "1=a");
    commit("t", "1=x");
    run();
    txn("rewind", "--to", "1", "--yes").exits(2).says("keep.undo");
  }

  /** Each step is a run of changes, a complete batch or a rewind. */
  @ParameterizedTest
  @EnumSource
  void randomChangesCompleteBatchesAndRewindsAgreeWithAModel(Place place) throws Exception {
    into(place);
    long seed = Long.getLong("mirror.seed", place.ordinal());
    Random random = new Random(seed);
    boolean flags = seed % 2 == 1;
    TreeMap<Long, Map<Integer, Held>> history = new TreeMap<>(Map.of(0L, Map.of()));
    Map<Long, Path> inputs = new HashMap<>();
    long txid = 0;
    for (int step = 0; step < Integer.getInteger("mirror.steps", 10); step++) {
      if (history.size() > 2 && random.nextInt(5) == 0) {
        long to = List.copyOf(history.keySet()).get(1 + random.nextInt(history.size() - 2));
        rewind(to);
        for (long retracted : history.tailMap(to, false).keySet()) {
          Files.delete(inputs.get(retracted));
        }
        history.tailMap(to, false).clear();
      } else {
        boolean isComplete = random.nextInt(3) == 0;
        mirror(
            "t: {complete: "
                + isComplete
                + ", key: [id], columns: {id: bigint, v: bigint, step: bigint}}",
            "delete_when: 'v = 0', merge: {v: sum}, sql: 'select id, v from batch'"
                + (flags ? ", deletes: flag" : ""));
        Map<Integer, Held> model = new TreeMap<>(history.lastEntry().getValue());
        addJson("t", changeAtRandom(model, random, isComplete, step));
        run();
        history.put(++txid, model);
        inputs.put(txid, filesIn("in").get(filesIn("in").size() - 1));
      }
      Map<Integer, Held> model = history.lastEntry().getValue();
      String value = db == null ? "v" : db.whole("v");
      assertThat(select("id, " + value, "t", flags ? "_deleted_at is null" : "true"))
          .as("seed %d, step %d", seed, step)
          .isEqualTo(textOf(model, false));
      if (flags) {
        assertThat(select("id, " + value, "t", "_deleted_at is not null"))
            .as("seed %d, step %d", seed, step)
            .isEqualTo(textOf(model, true));
      }
    }
    txn("verify").exits(0);
  }

  private record Held(int total, boolean isDeleted) {}

  /** Changes the model one row at a time, and returns those rows. The value 0 deletes its key. */
  private static String changeAtRandom(
      Map<Integer, Held> model, Random random, boolean isComplete, int step) {
    if (isComplete) {
      model.replaceAll((id, held) -> new Held(held.total(), true));
    }
    StringBuilder lines = new StringBuilder();
    for (int left = 1 + random.nextInt(12); left > 0; left--) {
      int id = random.nextInt(6);
      int value = random.nextInt(3);
      Held held = model.get(id);
      if (value != 0) {
        model.put(
            id, new Held(value + (held == null || held.isDeleted() ? 0 : held.total()), false));
      } else if (held != null) {
        model.put(id, new Held(held.total(), true));
      }
      lines.append("{\"id\":%d,\"v\":%d,\"step\":%d}\n".formatted(id, value, step));
    }
    return lines.toString();
  }

  private static String textOf(Map<Integer, Held> model, boolean deleted) {
    return model.entrySet().stream()
        .filter(row -> row.getValue().isDeleted() == deleted)
        .map(row -> row.getKey() + "=" + row.getValue().total())
        .collect(joining(" "));
  }
}
