package dev.txn.cli.chain;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import dev.txn.cli.erase.ByteSearch;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.run.Run;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.runtime.RunBudget;
import dev.txn.engine.runtime.RunListener;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** An erasure upstream reaches the pipeline that reads it, or the run says where it has not. */
class ChainErasureTest extends InFolder {
  private static final String UP =
      """
      coordinator: {type: files, path: "in/*", settle: 0s, batch_files: 1}
      emitter: {type: csv, columns: {who: varchar, n: bigint}}
      outputs:
        rows: {type: files, path: rows}
      """;

  private static final String ALICE = "alice@example.org";

  @Test
  void aPersonGoesByTheColumnWhereUndoIsOverAndOthersKeepTheirSql() throws Exception {
    String down =
        ChainTest.reading("up.yaml", "rows")
            + """
            keep: {undo: 0s}
            outputs:
              out: {type: files, path: out, sql: "select who, n * %d as n from batch"}
              table: {type: jdbc, url: "jdbc:sqlite:db", table: t, key: [who]}
            """;
    write("up.yaml", UP);
    write("down.yaml", down.formatted(1));
    people("in/1", ALICE, "bob");
    people("in/2", "carol");
    runAll();
    write("down.yaml", down.formatted(100));
    erase();

    runAll();

    assertThat(query("from out order by who")).containsExactly("bob,1", "carol,1");
    requireGone();
    runAll().says("down: nothing new");
  }

  @Test
  void aHistoryOfCompleteBatchesLosesThePersonAndNobodyElse() throws Exception {
    write(
        "up.yaml",
        UP.replace("in/*", "in/{stream}/*")
                .replace("batch_files: 1", "batch_files: 9")
                .replace("path: rows", "path: 'rows/{stream}'")
            + "streams: {users: {complete: true, key: [who]}}\n");
    write(
        "down.yaml",
        ChainTest.reading("up.yaml", "rows")
            + """
            outputs:
              history: {type: files, path: "out/{stream}", on_complete: append}
              flagged: {type: state, table: "{stream}", key: [who], merge: {n: sum}, deletes: flag}
            """);
    people("in/orders/1", ALICE, "bob");
    people("in/users/1", ALICE, "bob");
    runAll();
    people("in/orders/2", "bob");
    people("in/users/2", "carol");
    runAll();
    people("in/users/3", "dave");
    runAll();
    erase();

    runAll();

    assertThat(query("select who from history.users order by 1"))
        .containsExactly("bob", "carol", "dave");
    assertThat(query("select who, n from flagged.orders")).containsExactly("bob,2");
    assertThat(query("select who from flagged.users order by 1"))
        .containsExactly("bob", "carol", "dave");
    requireGone();
  }

  @Test
  void aHistoryThatCannotBeSearchedIsReportedAndNotDestroyed() throws Exception {
    write(
        "up.yaml",
        UP.replace("type: csv", "type: csv, complete: true")
            .replace("path: rows", "path: rows, sql: select upper(who) as shouted from batch"));
    write(
        "down.yaml",
        ChainTest.reading("up.yaml", "rows")
                .replace("{type: pipeline}", "{type: pipeline, complete: true}")
            + "outputs:\n  out: {type: files, path: out, on_complete: append}\n");
    people("in/1", ALICE);
    runAll();
    people("in/2", "bob");
    runAll();
    txn("replay", "down.yaml", "--txid", "1", "--refetch", "--yes").exits(3).says("the only copy");
    erase();

    txn("run", "--all").exits(3).says("the erasure has not reached output \"out\"");

    assertThat(linesIn("out")).hasSize(2);
    runAll();
    txn("status").exits(3).says("the erasure has not reached output \"out\"");
    txn("adopt", "down.yaml").exits(3).says("It is accepted that the erasure has not reached");
    txn("adopt", "down.yaml", "--yes").exits(0);
    txn("status").exits(0);
  }

  @Test
  void aRestoreKeepsAnErasureThatWasMadeOnlyDownstream() throws Exception {
    write("up.yaml", UP);
    write(
        "down.yaml",
        ChainTest.reading("up.yaml", "rows")
            + "outputs:\n  out: {type: state, key: [who], merge: {n: sum}}\n");
    people("in/1", ALICE, "bob");
    runAll();
    txn("backup", "down.yaml", "--to", ".backup").exits(0);
    txn("erase", "down.yaml", "--column", "who", "--value", ALICE, "--yes").exits(0);

    txn("restore", "down.yaml", "--from", ".backup", "--yes")
        .exits(0)
        .says("from before an erasure");
    people("in/2", ALICE, "bob");
    assertThat(runAll().says("an unfinished erasure").err()).doesNotContain("upstream");

    assertThat(query("select who, n from out")).containsExactly("bob,2");
  }

  @Test
  void anErasureInTheMiddleOfARunKeepsItsCountsAndItsLimit() throws Exception {
    write("up.yaml", UP);
    write("down.yaml", ChainTest.reading("up.yaml", "rows") + TO_OUT);
    people("in/1", ALICE, "bob");
    txn("run", "up.yaml").exits(0);
    people("in/2", "carol");
    people("in/3", "dave");
    RunListener changingUpstream =
        new RunListener() {
          @Override
          public void finished(Transaction transaction) {
            if (transaction.txid() == 1) {
              erase();
              txn("run", "up.yaml").exits(0);
            }
          }

          @Override
          public void note(String message) {}

          @Override
          public void warning(String message, String hint) {}
        };
    CommandContext context = contextWith(changingUpstream);

    Run.Result result =
        new Run(CommandTarget.find(context, Path.of("down.yaml")).pipeline(), context)
            .execute(new Run.Limits(true, new RunBudget(2, null)));

    assertThat(result.failure()).isNull();
    assertThat(result.committed()).isEqualTo(2);
    assertThat(query("select who from out order by 1")).containsExactly("bob", "carol");
  }

  @Test
  void aPersonErasedOnlyDownstreamDoesNotReturnWithARenamedColumn() throws Exception {
    write("up.yaml", UP);
    write("down.yaml", ChainTest.reading("up.yaml", "rows") + TO_OUT);
    people("in/1", ALICE, "bob");
    runAll();
    txn("erase", "down.yaml", "--column", "who", "--value", ALICE, "--yes").exits(0);

    write("up.yaml", UP.replace("path: rows", "path: rows, sql: select who as mail from batch"));
    txn("replay", "up.yaml", "--txid", "1", "--yes").exits(0);

    txn("run", "down.yaml").exits(2).says("would bring erased records back");
    assertThat(linesIn("out")).hasSize(1);
  }

  @Test
  void norInTheNewRowsThatHaveThatColumn() throws Exception {
    String down = ChainTest.reading("up.yaml", "rows") + TO_OUT;
    write("up.yaml", UP);
    write("down.yaml", down);
    people("in/1", ALICE, "bob");
    runAll();
    txn("erase", "down.yaml", "--column", "who", "--value", ALICE, "--yes").exits(0);
    write("up.yaml", UP.replace("path: rows", "path: rows, sql: select who as mail from batch"));
    people("in/2", ALICE, "carol");

    txn("run", "--all").exits(2).says("no longer has the column \"who\"");
    txn("check", "down.yaml").exits(2).says("no longer has the column \"who\"");
    txn("preview", "down.yaml").exits(2).says("no longer has the column \"who\"");
    write(
        "down.yaml",
        down.replace(
            "{type: pipeline}",
            "{type: pipeline, columns: {who: {type: varchar, from: [who, mail]}}}"));
    runAll();
    assertThat(query("select who from out order by 1")).containsExactly("bob", "carol");
  }

  @Test
  void aReaderThatWasResetStillPurgesThePerson() throws Exception {
    write("up.yaml", UP);
    write(
        "down.yaml",
        ChainTest.reading("up.yaml", "rows")
            + "outputs:\n  out: {type: iceberg, catalog: lake, table: a.b}\n");
    people("in/1", ALICE, "bob");
    runAll();
    erase();
    txn("reset", "down.yaml", "--yes").exits(0);
    runAll();

    assertThat(query("select who from out")).containsExactly("bob");
    requireGone();
  }

  @Test
  void aPreparedTransactionIsNotSentWithThePerson() throws Exception {
    write("up.yaml", UP);
    write(
        "down.yaml",
        ChainTest.reading("up.yaml", "rows")
            + "outputs:\n  sent: {type: exec, command: [sh, -c, 'cat >> out/sent']}\n");
    people("in/1", ALICE, "bob");
    txn("run", "--all").exits(1);
    erase();
    Files.createDirectory(folder.resolve("out"));

    runAll();

    assertThat(linesIn("out")).containsExactly("{\"who\":\"bob\",\"n\":1}");
    requireGone();
  }

  @Override
  public List<String> query(String sql) {
    return txn("query", "down.yaml", sql).exits(0).out().lines().skip(1).toList();
  }

  private void people(String file, String... names) throws IOException {
    write(file, Stream.of(names).collect(joining(",1\n", "who,n\n", ",1\n")));
  }

  private void erase() {
    txn("erase", "up.yaml", "--column", "who", "--value", ALICE, "--yes").exits(0);
  }

  private Ran runAll() {
    return txn("run", "--all").exits(0);
  }

  private void requireGone() throws IOException {
    Folders.delete(folder.resolve("in"));
    assertThat(ByteSearch.find(ALICE, folder)).isEmpty();
    Files.createDirectory(folder.resolve("in"));
  }
}
