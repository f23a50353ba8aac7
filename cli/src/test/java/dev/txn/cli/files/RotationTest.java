package dev.txn.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of logrotate's styles, with the real program. */
class RotationTest extends WithLogs {
  @BeforeAll
  static void needsLogrotate() {
    assumeInstalled("logrotate");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "create",
        "nocreate",
        "create compress",
        "create compress delaycompress",
        "copytruncate",
        "copytruncate compress",
        "create extension=.log"
      })
  void everyLineArrivesOnceInOrderOverOneOrTwoRotations(String style) throws Exception {
    log(1, 3);
    runQuietly();
    log(4, 5);
    rotate(style);
    log(6, 6);
    runQuietly();
    log(7, 100);
    rotate(style);
    Thread.sleep(10);
    log(101, 110);
    rotate(style);
    log(111, 310);
    runQuietly();
    rotate(style);
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 310));
    txn("prune", "--before", "99", "--yes").exits(0);
    for (String txid : ofTransactions("txid")) {
      txn("replay", "--txid", txid).exits(0).says("has these rows already");
    }
  }

  @Test
  void datedNamesComeOldestFirst() throws Exception {
    log(1, 2);
    runQuietly();
    for (int day = 1; day <= 3; day++) {
      log(day + 2, day + 2);
      rotate("create dateext dateformat=-2026010" + day + " compress");
    }
    log(6, 6);
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 6));
  }

  @Test
  void aCopyThatLeavesTheLogAloneAddsNothing() throws Exception {
    log(1, 3);
    runQuietly();
    for (int line = 4; line <= 6; line++) {
      rotate("copy");
      log(line, line);
      runQuietly();
    }

    assertThat(arrived()).isEqualTo(numbers(1, 6));
  }

  @Test
  void aTruncationWhoseCopyIsGoneIsReportedOnce() throws Exception {
    log(1, 100);
    runQuietly();
    log(101, 110);
    rotate("copytruncate");
    Files.delete(folder.resolve(LOG + ".1"));
    log(111, 310);

    run().says("possible gap: logs/app.log", "after its line 100");
    runQuietly();

    assertThat(arrived())
        .isEqualTo(Stream.concat(numbers(1, 100).stream(), numbers(111, 310).stream()).toList());
  }

  @Test
  void theOldestLogMayExpireWithoutAWord() throws Exception {
    for (int line = 1; line <= 5; line++) {
      log(line, line);
      rotate("create rotate=2");
      runQuietly();
    }

    assertThat(arrived()).isEqualTo(numbers(1, 5));
  }

  private void rotate(String style) throws Exception {
    write(
        "rotate.conf",
        folder.resolve(LOG)
            + " {\nrotate 9\n"
            + style.replace(' ', '\n').replace('=', ' ')
            + "\n}\n");
    shell("chmod 644 rotate.conf; chmod 755 logs; logrotate -f -s rotate.state rotate.conf");
  }
}
