package dev.txn.cli.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryTest extends InFolder {
  @BeforeEach
  void commitTwoTransactionsAndLoseTheSource() throws IOException {
    pipeline(IDS.replace("settle", "after: delete, settle") + "on_bad_record: reject\n" + TO_OUT);
    write("in/a", "{\"id\":9007199254740993}\n{\"id\":\"\\u001b,\"}\n");
    ids("in/b", 2, 3);
    run();
  }

  @Test
  void theLogAndItsRejectsAreTables() {
    assertThat(
            txn(
                    "query",
                    "select txid, status, records, source, line, raw from transactions left join"
                        + " rejects using (txid) order by 1")
                .exits(0)
                .out())
        .isEqualTo(
            "txid,status,records,source,line,raw\n"
                + "1,committed,1,in/a,2,\"{\"\"id\"\":\"\"\\u001b,\"\"}\"\n"
                + "2,committed,2,,,\n");
  }

  @Test
  void pastBatchesAreReadExactly() {
    assertThat(
            txn(
                    "query",
                    ".txn/p",
                    "select (select max(id) from batch(1)) a, sum(id) b from batch(2)",
                    "--json")
                .exits(0)
                .out())
        .isEqualTo("{\"a\":9007199254740993,\"b\":5}\n");
  }

  @Test
  void aTerminalGetsATableThatItWillNotObey() {
    terminal = () -> "";

    assertThat(txn("query", "select txid, chr(27) || 'x' as text from transactions").exits(0).out())
        .isEqualTo("txid  text\n   1  \\u001bx\n   2  \\u001bx\n(2 rows)\n");
  }

  @Test
  void aTableFitsTheTerminalAndCutsNoNumber() {
    terminal = () -> "";
    assertThat(
            txn(
                    "query",
                    "select 1.10 a, repeat('漢', 50) b, [1, 2] c, 1e38::hugeint - 1e38::hugeint +"
                        + " 9007199254740993 d")
                .exits(0)
                .out()
                .lines()
                .toList()
                .get(1))
        .isEqualTo("1.10  " + "漢".repeat(24) + "…  [1,2]  9007199254740993");
    assertThat(
            txn("query", "select 10000000000000000000000000000000001 a, a b, a c").exits(0).out())
        .isEqualTo(
            "-- row 1\na  N\nb  N\nc  N\n(1 row)\n"
                .replace("N", "10000000000000000000000000000000001"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "from batch(3)",
        "from batch(1 + 1)",
        "select nothing from rejects",
        "drop view rejects"
      })
  void aWrongQueryIsWrongUsage(String sql) {
    assertThat(txn("query", sql).exits(2).out()).isEmpty();
  }

  @Test
  void aTableTakesWhatARecordMayHold() {
    terminal = () -> "";
    txn("query", "select (repeat('[', 900) || repeat('1', 2000) || repeat(']', 900))::json deep")
        .exits(0)
        .says("[[[[", "(1 row)");
    txn("query", "from batch(0)").exits(2).says("there is no transaction 0");
  }
}
