package dev.txn.cli.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.files.WithLogs;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TraceTest extends WithLogs {
  @BeforeEach
  void readAcrossARotationAndLoseTheLogs() throws Exception {
    log(1, 3);
    run();
    log(4, 5);
    shell("mv logs/app.log logs/app.log.1");
    log(6, 7);
    run();
    shell("rm logs/*");
  }

  @Test
  void aRecordIsFoundWithItsTransactionFileAndLine() {
    assertThat(txn("trace", "--where", "line in ('2', '5', '7')").exits(0).out())
        .isEqualTo(
            "txid,_file,_line,line\n"
                + "1,logs/app.log,2,2\n"
                + "2,logs/app.log.1,5,5\n"
                + "2,logs/app.log,2,7\n");
    assertThat(txn("trace", "--where", "true", "--txid", "1", "--json").exits(0).out().lines())
        .hasSize(3);
  }

  @Test
  void whatWasNotSearchedIsNamed() {
    txn("prune", "--before", "2", "--yes").exits(0);
    assertThat(
            txn("trace", "--where", "line = '2'")
                .exits(0)
                .says("transaction 1 was not searched", "no record meets")
                .out())
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lien = '1'", "line = ", ""})
  void aWrongConditionIsWrongUsage(String condition) {
    txn("trace", "--where", condition).exits(2).says("over: line");
  }
}
