package dev.txn.cli.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import java.sql.Connection;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code txn verify --source} and {@code txn resync} for a source that is one table or query. */
class OneTableProofTest extends ProofInFolder {
  private static final String FLAT_LOG = "  log: {type: files, path: log, format: jsonl}\n";
  private static final String SUMS =
      "  sums: {type: state, key: [one], merge: {n: sum}, sql: 'select 1 as one, count(*) as n from"
          + " batch'}\n";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "POSTGRES|table: orders, cursor: version, key: [id]",
        "MARIADB|query: 'select * from orders', cursor: version",
        "MYSQL|table: orders, cursor: version",
        "SQLITE|table: orders, cursor: version, key: [id]"
      })
  void findsAndMendsDamageAndDeliversEachNewRowOnce(Db.Kind kind, String table) throws Exception {
    createShop(kind);
    copy(table, copyTo("table: orders, key: [id]") + FLAT_LOG + "keep: {input: 0s}\n");
    run();
    verifySource().exits(0).says("6 rows of 1 output");
    source.execute(
        "delete from orders where id = 3",
        "insert into orders values (7, 'g', 7, 7)",
        "update orders set note = 'new', version = 8 where id = 1");
    target.execute("update orders set total = 0 where id = 2");
    assertThat(differences()).containsExactly("copy different 2 total", "copy extra 3");

    resync().says("transaction 2 has resynced 1 output");
    assertThat(differences()).isEmpty();
    run().says("nothing new");
    assertThat(idsIn("log")).containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L, 1L);
    txn("verify").exits(0);
    txn("replay", "--txid", "2", "--dry-run").exits(0).says("input unchanged");

    source.execute("delete from orders where id = 4");
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(differences())
        .containsExactly("copy different 2 total", "copy extra 3", "copy extra 4");
    run().says("2 records");
    source.execute("delete from orders");
    resync();
    assertThat(target.rows("select id from orders")).isEmpty();
  }

  @Test
  void aTableWithoutACursorIsComparedWithItsLastBatch() throws Exception {
    createShop(Db.Kind.POSTGRES);
    copy("table: items", copyTo("table: items, key: [id]"));
    run();
    target.execute("delete from items where id = 2");
    run().says("nothing new");
    assertThat(differences()).containsExactly("copy missing 2");
    resync();
    target.execute("delete from items where id = 4");
    source.execute("delete from items where id = 1");
    assertThat(differences()).containsExactly("copy missing 4");
    txn("resync", "--yes", "--stream", "items").exits(2).says("no named streams");
  }

  @Test
  void aColumnThatWasAddedWithADefaultArrivesByAResync() throws Exception {
    createShop(Db.Kind.POSTGRES);
    copy("table: orders, cursor: version", "  kept: {type: state, key: [id]}\n");
    run();
    source.execute(
        "alter table orders add column tier int default 3",
        "insert into orders values (7, 'g', 7, 7)");
    run();
    assertThat(differences()).hasSize(6).contains("kept different 1 tier");
    resync();
    assertThat(query("select distinct tier from kept")).containsExactly("3");
    source.execute("delete from orders");
    txn("replay", "--txid", "last", "--dry-run").exits(0).says("from the kept copy");
  }

  @Test
  void theRowsOfAPlannedTransactionAreLeftOutAndFinishedFirst() throws Exception {
    createShop(Db.Kind.SQLITE);
    String outputs = copyTo("table: orders, key: [id]") + FLAT_LOG;
    copy("table: orders, cursor: version", outputs);
    run();
    source.execute("insert into orders values (7, 'g', 7, 7)");
    copy("table: orders, cursor: version", outputs + "checks: {never: from batch}\n");
    txn("run").exits(1);
    verifySource().exits(0).says("6 rows compared, no difference; 1 left out");
    copy("table: orders, cursor: version", outputs);
    resync().says("transaction 3 has resynced");
    assertThat(idsIn("log")).containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L);
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void aSumCountsEachRowOnceThoughRowsArriveDuringResyncs(Db.Kind kind) throws Exception {
    createShop(kind);
    copy("table: orders, cursor: version", SUMS + copyTo("table: orders, key: [id]"));
    run();
    AtomicBoolean stop = new AtomicBoolean();
    FutureTask<Void> writer =
        new FutureTask<>(
            () -> {
              try (Connection connection = source.connect()) {
                for (int id = 7; !stop.get(); id++) {
                  Db.execute(
                      connection, "insert into orders values (%1$d, 'n', 0, %1$d)".formatted(id));
                  Thread.sleep(2);
                }
              }
              return null;
            });
    new Thread(writer).start();
    try {
      for (int i = 0; i < 2; i++) {
        assertThat(differences()).isEmpty();
        resync();
      }
    } finally {
      stop.set(true);
    }
    writer.get();
    run();
    assertThat(query("select n from sums")).isEqualTo(source.rows("select count(*) from orders"));
  }
}
