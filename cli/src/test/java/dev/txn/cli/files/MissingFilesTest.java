package dev.txn.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code on_missing}. */
class MissingFilesTest extends InFolder {
  private static final String REMOVE = "on_change: replace, on_missing: remove";

  private void configure(String settings) throws IOException {
    pipeline(
        IDS.replace("in/*", "in/**").replace("batch_files: 1", "batch_files: 2, " + settings)
            + TO_OUT);
  }

  /** Another pipeline, which writes the ids 1 to 4 into the folder in. */
  private void upstream(String sql) throws IOException {
    write(
        "a/pipeline.yaml",
        IDS.replace("name: p", "name: a")
            + "outputs:\n  o: {type: files, path: ../in, partition_by: [part], sql: '"
            + sql
            + "'}\n");
  }

  @Test
  void aPipelineFollowsTheReplaysOfTheOneWhoseOutputItReads() throws IOException {
    ids("a/in/1", 1, 2, 3);
    ids("a/in/2", 4);
    upstream("select id, id % 2 as part from batch");
    txn("run", "a").exits(0);
    configure("on_change: replace");
    txn("check").exits(0).says("is another pipeline's output", "on_missing: remove");
    run();

    configure(REMOVE);
    append(
        "pipeline.yaml",
        "  total: {type: state, key: [k], merge: {n: sum}, sql: 'select 0 as k, sum(id)::bigint as"
            + " n from batch having count(*) > 0'}\n");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(txn("check").exits(0).err()).doesNotContain("another pipeline");
    Map<String, List<Long>> steps = new LinkedHashMap<>();
    steps.put("select id, id % 3 + 1 as part from batch", List.of(1L, 2L, 3L, 4L));
    steps.put("select id, 7 as part from batch where id < 3", List.of(1L, 2L));
    steps.put("select id, 7 as part from batch where false", List.of());
    steps.put("select id, id % 2 as part from batch", List.of(1L, 2L, 3L, 4L));
    for (Map.Entry<String, List<Long>> step : steps.entrySet()) {
      upstream(step.getKey());
      txn("replay", "a", "--txid", "1..", "--yes").exits(0);
      run();
      assertThat(idsIn("out")).containsExactlyInAnyOrderElementsOf(step.getValue());
      assertThat(query("select coalesce(sum(n), 0) from total"))
          .containsExactly(String.valueOf(step.getValue().stream().mapToLong(id -> id).sum()));
      assertThat(run().err()).doesNotContain("replaced");
      txn("verify").exits(0);
    }
  }

  @Test
  void aVanishedFileKeepsItsRowsOrIsReportedUntilTheyAreOut() throws IOException {
    configure("after: keep");
    ids("in/a", 1);
    ids("in/b", 2);
    run();
    Files.delete(folder.resolve("in/a"));
    run();
    configure("on_missing: report");
    txn("run").exits(3).says("in/a is gone or empty", "transaction 1");
    write("in/a", "");
    txn("run").exits(3);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("replay", "--txid", "1", "--accept-changed", "--yes").exits(0);
    Files.delete(folder.resolve("in/a"));
    run();
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void rowsGoWithTheirFileAndComeBackWithIt() throws Exception {
    configure(REMOVE);
    ids("in/a", 1);
    ids("in/day/b", 2);
    ids("in/e", 3);
    run();
    shell("mv in/day day; : >in/e");
    run();
    assertThat(idsIn("out")).containsExactly(1L);
    shell("mv day in/day");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mv in away",
        "mv in away; mkdir in",
        "mv in away; mkdir in; touch in/new",
        "mv in/day away; mkdir in/day"
      })
  void aFolderThatIsOutOfReachTakesNoRowsOut(String unmount) throws Exception {
    configure(REMOVE);
    ids("in/a", 1);
    ids("in/day/b", 2);
    run();
    shell(unmount);
    txn("run").exits(3).says("may be out of reach");
    Files.deleteIfExists(folder.resolve("in/new"));
    txn("replay", "--txid", "1", "--accept-changed", "--yes").exits(3).says("is gone");
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void filesThatAfterHasRemovedOrThatPathNoLongerMatchesAreNotMissing() throws IOException {
    configure("after: delete, on_missing: report");
    ids("in/a", 1);
    run();
    run();
    configure(REMOVE);
    ids("in/b", 2);
    ids("in/c", 3);
    run();
    pipeline(IDS.replace("in/*\"", "in/c*\", " + REMOVE) + TO_OUT);
    Files.delete(folder.resolve("in/b"));
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void removeNeedsReplace() throws IOException {
    configure("on_missing: remove");
    txn("run").exits(2).says("needs \"on_change: replace\"");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFileThatMovesWithinTheGlobKeepsItsRows(boolean isSeenFirstWithoutRemoving)
      throws Exception {
    String yaml = IDS.replace("settle", "on_change: replace, settle") + TO_OUT;
    pipeline(yaml.replace("in/*", "in/sub/*"));
    ids("in/sub/a", 1);
    ids("in/sub/b", 2);
    run();
    shell("mv in/sub/a in/a");
    if (isSeenFirstWithoutRemoving) {
      pipeline(yaml.replace("in/*", "in/**"));
      run();
    }
    pipeline(yaml.replace("in/*", "in/**").replace("settle", "on_missing: remove, settle"));
    run();
    run();
    assertThat(idsIn("out")).containsExactlyInAnyOrder(1L, 2L);
  }
}
