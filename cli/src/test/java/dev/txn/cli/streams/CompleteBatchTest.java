package dev.txn.cli.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine's rules for complete batches and deletes, with nightly exports as their source. */
class CompleteBatchTest extends InFolder {
  private static final String EXPORTS =
      """
      name: p
      coordinator: {type: files, path: "in/*.csv", settle: 0s}
      emitter: {type: csv, complete: true, columns: {id: bigint, v: varchar}}
      outputs:
        rows: {type: state, key: id}
        out: {type: files, path: out}
        history: {type: files, path: history, on_complete: append}
      """;

  private List<String> rows() {
    return query("select id, v from rows order by id");
  }

  @Test
  void eachExportReplacesTheLastUntilItIsRewound() throws IOException {
    pipeline(EXPORTS);
    write("in/1.csv", "id,v\n1,a\n2,b\n");
    write("in/2.csv", "id,v\n2,c\n3,d\n");
    run();

    assertThat(rows()).containsExactly("2,c", "3,d");
    assertThat(idsIn("out")).containsExactly(2L, 3L);
    assertThat(idsIn("history")).containsExactly(1L, 2L, 2L, 3L);
    txn("verify").exits(0);
    txn("replay", "--txid", "1..", "--yes").exits(0).says("replaced by a later complete batch");
    assertThat(idsIn("out")).containsExactly(2L, 3L);
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(rows()).containsExactly("1,a", "2,b");
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("verify").exits(0);
  }

  @Test
  void anExportThatEqualsTheLastChangesNoOutput() throws IOException {
    pipeline(EXPORTS);
    write("in/1.csv", "id,v\n1,a\n");
    write("in/2.csv", "id,v\n1,a\n");
    run();
    txn("replay", "--txid", "1..", "--yes").exits(0);

    assertThat(idsIn("history")).containsExactly(1L);
    assertThat(filesIn("out")).singleElement().asString().endsWith("01.jsonl");
    txn("verify").exits(0);
    write("in/1.csv", "id,v\n1,changed\n");
    txn("replay", "--txid", "1", "--accept-changed", "--redo-later", "--yes")
        .exits(3)
        .says("was left out since it equals the old input");
  }

  @Test
  void anExportThatIsEmptyCutShortOrHasABadRowDeletesNoKey() throws IOException {
    pipeline(EXPORTS + "on_bad_record: reject\n");
    write("in/1.csv", "id,v\n1,a\n2,b\n3,c\n");
    write("in/2.csv", "");
    write("in/3.csv", "id,v\n");
    write("in/4.csv", "id,v\nx,a\n");
    run().says("has no good record");
    assertThat(rows()).hasSize(3);
    assertThat(idsIn("out")).hasSize(3);

    write("in/5.csv", "id,v\n1,new\nx,b\n");
    run().says("has bad records, so it deletes no key");
    write("in/6.csv", "id,v\n1,ne");
    txn("run").says("in/6.csv", "may be cut short");
    assertThat(rows()).containsExactly("1,new", "2,b", "3,c");
  }

  @Test
  void dedupeComparesOnlyWithinAnExport() throws IOException {
    pipeline(EXPORTS + "dedupe: {key: id}\n");
    write("in/1.csv", "id,v\n1,a\n1,again\n2,b\n");
    write("in/2.csv", "id,v\n1,a\n3,c\n");
    run();

    assertThat(rows()).containsExactly("1,a", "3,c");
    txn("verify").exits(0);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 100})
  void theRowsOfAKeyApplyInOrderWhereverBatchesEnd(int batchFiles) throws IOException {
    pipeline(
        """
        name: p
        coordinator: {type: files, path: "in/*.csv", settle: 0s, batch_files: %d}
        emitter: {type: csv, columns: {id: bigint, op: varchar, n: bigint}}
        outputs:
          gone: {type: state, key: id, merge: {n: sum}, delete_when: "op = 'd'"}
          kept: {type: state, key: id, merge: {n: sum}, delete_when: "op = 'd'", deletes: flag}
        """
            .formatted(batchFiles));
    List<String> changes =
        List.of(
            "1,i,1", "1,i,2", "1,d,", "1,i,4", "9,d,", "2,i,5", "2,i,6", "2,d,", "2,d,", "1,i,8");
    for (int i = 0; i < changes.size(); i++) {
      write("in/" + i + ".csv", "id,op,n\n" + changes.get(i) + "\n");
    }
    run();

    assertThat(query("select id, n from gone order by id")).containsExactly("1,12");
    assertThat(query("select id, n, _deleted_at is null from kept order by id"))
        .containsExactly("1,12,true", "2,11,false");
  }

  @Test
  void deletesNeedAKeyAndAConditionOverTheOutputsRows() throws IOException {
    pipeline(IDS + "outputs:\n  out: {type: files, path: out, delete_when: id < 0}\n");
    txn("run").exits(2).says("has no key, so it cannot take \"delete_when\"");
    pipeline(IDS + "outputs:\n  out: {type: state, key: id, delete_when: op = 1}\n");
    txn("run").exits(2).says("\"delete_when\" of output \"out\"", "op");
    pipeline(IDS + "outputs:\n  out: {type: stdout, on_complete: replace}\n");
    txn("run").exits(2).says("cannot remove rows");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "echo"})
  void aProgramThatPrintsNothingEmptiesNoOutput(String idle) throws IOException {
    pipeline(
        """
        name: p
        coordinator: {type: cursor}
        emitter:
          type: exec
          command: [sh, -c, '[ "$TXN_CURSOR" = $(cat version) ] && $IDLE || cat export; cp version "$TXN_CURSOR_FILE"']
          complete: true
          columns: {id: bigint, v: varchar}
        outputs:
          rows: {type: state, key: id}
        """);
    environment.put("IDLE", idle);
    write("version", "1");
    write("export", "{\"id\":1,\"v\":\"a\"}\n");

    assertThat(run().remarks()).isEmpty();
    run().says("nothing new");
    assertThat(rows()).containsExactly("1,a");

    write("version", "2");
    write("export", "[]");
    run();
    assertThat(rows()).isEmpty();
  }
}
