package dev.txn.cli.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Folders that earlier versions have written, each with its pipeline, must open whole. None is ever
 * written anew.
 */
class OldStateTest extends InFolder {
  private final StringBuilder printedRows = new StringBuilder();

  /**
   * Its log was read in three transactions, and is gone. The third is prepared, and its output has
   * a file in the way.
   */
  @Test
  void formatOneIsFinishedVerifiedReplayedAndContinued() throws Exception {
    shell(
        "tar -xzf '"
            + Path.of("src/test/resources/states/format-1.tar.gz").toAbsolutePath()
            + "' --no-same-owner");
    assertThat(ofTransactions("status")).containsExactly("committed", "committed", "prepared");
    assertThat(query("select txid, line, raw from rejects")).containsExactly("1,3,broken");

    shell("rm out/p-0000000003.jsonl");
    run();
    txn("verify").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
    assertThat(query("from totals order by 1")).containsExactly("even,6", "odd,4");

    // This needs the kept input, the kept lookup, the undo and what dedupe has dropped.
    shell(
        "rm out/*; sed -i 's/sum(id)/sum(10 * id)/' pipeline.yaml; sed -i s/odd/other/ names.csv");
    txn("replay", "--txid", "2..", "--yes").exits(0);
    assertThat(query("from totals order by 1")).containsExactly("even,42", "odd,31");

    write("app.log", "{\"id\":1}\n{\"id\":5}\n");
    run().says("1 duplicate");
    assertThat(idsIn("out")).containsExactly(3L, 4L, 5L);
  }

  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#all")
  void filesAndStateOutputsGoOn(String release, OldState.Stop stop) throws Exception {
    OldState.unpack(this, release, "local", stop)
        .runVerifyRewindAndReplay(
            expected -> {
              for (String output :
                  List.of("jsonl", "csv", "parquet", "gzip", "zstd", "partitioned")) {
                assertThat(OldState.salesIn(filesIn("out/" + output)))
                    .as(output)
                    .isEqualTo(expected.sales());
              }
              assertThat(query("select concat_ws('|', name, price, n) from by_name order by 1"))
                  .isEqualTo(expected.totals());
              // All records have the same key, of many types. Another spelling would add a row.
              assertThat(query("select n from by_all"))
                  .containsExactly("" + expected.sales().size());
            });
  }

  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#all")
  void tablesInSqliteGoOn(String release, OldState.Stop stop) throws Exception {
    OldState.unpack(this, release, "sqlite", stop)
        .runVerifyRewindAndReplay(
            tablesOf(new Db(Db.Kind.SQLITE, "jdbc:sqlite:" + folder.resolve("out.db"))));
  }

  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#all")
  void tablesInPostgresGoOn(String release, OldState.Stop stop) throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    OldState state = OldState.unpack(this, release, "postgres", stop);
    load(db, "");
    state.runVerifyRewindAndReplay(tablesOf(db));
  }

  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#all")
  void tablesInMariaDbGoOn(String release, OldState.Stop stop) throws Exception {
    Db db = Db.create(Db.Kind.MARIADB, folder);
    OldState state = OldState.unpack(this, release, "mariadb", stop);
    load(db, "?allowMultiQueries=true");
    state.runVerifyRewindAndReplay(tablesOf(db));
  }

  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#withoutRewind")
  void outputsWithoutAMarkGoOn(String release, OldState.Stop stop) throws Exception {
    OldState state = OldState.unpack(this, release, "unmarked", stop);
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          append("http.jsonl", new String(exchange.getRequestBody().readAllBytes(), UTF_8));
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    try {
      environment.put("HOOK", "http://127.0.0.1:" + server.getAddress().getPort() + "/rows");
      List<String> expected = state.runVerifyAndAppend();
      append("stdout.jsonl", printedRows.toString());
      for (String output : List.of("exec", "http", "stdout")) {
        assertThat(Files.readAllLines(folder.resolve(output + ".jsonl")))
            .as(output)
            .map(OldState::saleIn)
            .isEqualTo(expected);
      }
    } finally {
      server.stop(0);
    }
  }

  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#releases")
  void sourcesGoOnFromTheirPositions(String release) throws Exception {
    OldState.unpack(this, release, "sources", "sources");
    append("messages", "{\"type\":\"RECORD\",\"stream\":\"s\",\"record\":{\"id\":3}}\n");
    new Db(Db.Kind.SQLITE, "jdbc:sqlite:" + folder.resolve("source.db"))
        .execute("insert into t values (3, '2026-01-01 10:00:00')");
    shell("sed -i s/2026-01-03/2026-01-04/ window.yaml");
    for (String source : List.of("singer", "table", "window")) {
      txn("run", source + ".yaml").exits(0);
      assertThat(idsIn("out/" + source)).as(source).containsExactly(1L, 2L, 3L);
      txn("verify", source + ".yaml").exits(0);
      txn("replay", source + ".yaml", "--txid", "1..", "--dry-run").exits(0);
    }
  }

  /** The digest of that transaction is of JSON text, so only that form of the table matches it. */
  @ParameterizedTest
  @MethodSource("dev.txn.cli.compatibility.OldState#releases")
  void aTableIsReadAgainInTheFormOfItsTransaction(String release) throws Exception {
    OldState.unpack(this, release, "sources", "sources");
    Db db = new Db(Db.Kind.SQLITE, "jdbc:sqlite:" + folder.resolve("source.db"));
    db.execute("insert into t values (3, '2026-01-02 10:00:00')");
    shell(
        "mv table.yaml pipeline.yaml; rm singer.yaml window.yaml; echo 'name: table'"
            + " >>pipeline.yaml");
    run();
    shell(
        "rm -r .txn/table/kept/* out/table/*; sed -i 's/select id/select 10 * id as id/'"
            + " pipeline.yaml");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out/table")).containsExactly(10L, 20L, 30L);
    txn("verify").exits(0);

    db.execute("update t set changed = '2026-01-01T10:00:00' where id = 2");
    txn("replay", "--txid", "1", "--dry-run").says("has changed");
    db.execute("update t set changed = '2026-01-01 10:00:00' where id = 2");
    txn("rewind", "--to", "0", "--yes").exits(0);
    assertThat(idsIn("out/table")).isEmpty();
    run();
    assertThat(idsIn("out/table")).containsExactly(10L, 20L, 30L);
  }

  @Override
  public Ran txn(String... arguments) {
    Ran ran = super.txn(arguments);
    ran.out()
        .lines()
        .filter(line -> line.startsWith("{\"id\":"))
        .forEach(line -> printedRows.append(line).append('\n'));
    return ran;
  }

  private void load(Db db, String options) throws Exception {
    new Db(db.kind(), db.url() + options).execute(Files.readString(folder.resolve("dump.sql")));
    environment.putAll(Map.of("DB_URL", db.url(), "DB_PASSWORD", Db.PASSWORD));
  }

  private static OldState.OutputCheck tablesOf(Db db) {
    return expected -> {
      assertThat(db.rows("select id, name, price from appended order by id"))
          .isEqualTo(expected.sales());
      assertThat(db.rows("select name, price, n from keyed order by name"))
          .isEqualTo(expected.totals());
    };
  }
}
