package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TailTest extends WithLogs {
  @Test
  void aGzipThatIsHalfDoneOrKeptAddsNothing() throws Exception {
    log(1, 3000);
    runQuietly();
    log(3001, 5000);
    shell("cd logs; mv app.log app.log.1; gzip -c app.log.1 | head -c 4000 >app.log.1.gz");
    log(5001, 5002);
    runQuietly();
    shell("cd logs; gzip -c app.log.1 >app.log.1.gz");
    runQuietly();
    shell("cd logs; rm app.log.1; mv app.log.1.gz app.log.2.gz");
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 5002));
  }

  @Test
  void aRunBetweenCopyAndTruncationRepeatsNothing() throws Exception {
    log(1, 3);
    runQuietly();
    log(4, 5);
    shell("cp logs/app.log logs/app.log.1");
    log(6, 7);
    runQuietly();
    shell(": >logs/app.log; gzip logs/app.log.1");
    log(8, 9);
    run();
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 9));
  }

  @Test
  void anInodeWithWhollyNewContentIsReadFromItsFirstByte() throws IOException {
    log(1, 3);
    run();
    write(LOG, String.join("\n", numbers(4, 50)) + "\n");
    run();

    assertThat(arrived()).isEqualTo(numbers(1, 50));
  }

  @Test
  void logsThatStartAlikeOrAreTinyAreKeptApart() throws IOException {
    String banner = "#".repeat(10_000);
    write("logs/a.log", banner + "\n");
    write("logs/b.log", banner + "\n");
    write("logs/empty.log", "");
    write("logs/tiny.log", "tiny\n");
    runQuietly();
    for (String name : List.of("a", "b", "empty", "tiny")) {
      append("logs/" + name + ".log", name + "!\n");
    }
    runQuietly();

    assertThat(arrived())
        .containsExactlyInAnyOrder(banner, banner, "tiny", "a!", "b!", "empty!", "tiny!");
  }

  @Test
  void generationsWithTheSameLinesAreEachRead() throws Exception {
    for (int day = 0; day < 4; day++) {
      append(LOG, "ok\n");
      run();
      shell("mv logs/app.log logs/app.log.1");
      runQuietly();
      Thread.sleep(10);
    }

    assertThat(arrived()).hasSize(4);
    shell("cd logs; mv app.log.1 app.log.2; echo ok >app.log.1");
    runQuietly();
    assertThat(arrived()).hasSize(5);
  }

  @Test
  void twoUnseenGenerationsWithTheSameLinesAreNotTakenForACopy() throws Exception {
    pipeline(TAIL.replace("0s", "1s"));
    append(LOG + ".1", "ok\n");
    Thread.sleep(20);
    append(LOG, "ok\n");

    runQuietly();

    assertThat(arrived()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"app.1.log", "app.log-1798207256", "app.log.bak", "old/app.log.1"})
  void aCopyUnderAnyKindredNameAddsNothing(String name) throws Exception {
    pipeline(TAIL.replace("logs/*", "logs/**"));
    log(1, 3);
    runQuietly();
    shell("mkdir logs/old; cp logs/app.log logs/" + name);
    runQuietly();
    shell(": >logs/app.log");
    log(4, 4);
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 4));
  }

  @Test
  void aDatedLogMayGainACounter() throws Exception {
    append("logs/app-2026-01-31.log", "1\n");
    runQuietly();
    shell(
        "cd logs; echo 2 >>app-2026-01-31.log; mv app-2026-01-31.log app-2026-01-31.1.log; echo 3"
            + " >app-2026-01-31.log");
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 3));
  }

  @Test
  void aLiveLogWhoseNameEndsInANumberKeepsItsLinesWhole() throws IOException {
    append("logs/syslog-10.0.0.1", "tw");
    run();
    append("logs/syslog-10.0.0.1", "o\n");
    run();

    assertThat(arrived()).containsExactly("two");
  }

  @Test
  void aQuoteThatHoldsUpACsvLogIsReported() throws IOException {
    pipeline(TAIL.replace("type: lines", "type: csv"));
    append(LOG, "id,n\n1,a\n2,\"b\n3,c\n");

    run().says("app.log:3: this record is not complete");
  }

  @Test
  void anUnfinishedLineWaitsUntilItEndsOrItsLogIsRotatedAndSettled() throws Exception {
    append(LOG, "one\ntw");
    run();
    append(LOG, "o\nthree");
    run();
    assertThat(arrived()).containsExactly("one", "two");
    shell("mv logs/app.log logs/app.log.1");
    pipeline(TAIL.replace("0s", "1h"));
    run();
    assertThat(arrived()).containsExactly("one", "two");

    append(LOG, "four\n");
    pipeline(TAIL.replace("0s", "1s"));
    run();

    assertThat(arrived()).containsExactly("one", "two", "three", "four");
  }

  @Test
  void linesWrittenToTheRenamedFileArriveToo() throws Exception {
    log(1, 2);
    shell("mv logs/app.log logs/app.log.1");
    log(3, 3);
    runQuietly();
    append(LOG + ".1", "4\n");
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 4));
  }

  @Test
  void theHoleThatAWriterWithoutAppendModeLeavesIsPassedOver() throws Exception {
    Files.createDirectories(folder.resolve("logs"));
    try (OutputStream writer = new FileOutputStream(folder.resolve(LOG).toFile())) {
      writer.write((String.join("\n", numbers(1, 20_000)) + "\n").getBytes(UTF_8));
      run();
      for (int line = 20_001; line <= 20_002; line++) {
        shell("cp logs/app.log logs/app.log." + (20_003 - line) + "; : >logs/app.log");
        writer.write((line + "\n").getBytes(UTF_8));
        runQuietly();
      }
    }

    assertThat(arrived().equals(numbers(1, 20_002))).isTrue();
  }

  @Test
  void startAtEndIsFixedByTheFirstRunEvenIfThatFindsNothing() throws IOException {
    pipeline(TAIL.replace("settle", "start: end, settle"));
    log(1, 3);
    run().says("nothing new");
    log(4, 5);
    write("logs/later.log", "6\n");
    run();

    assertThat(arrived()).isEqualTo(numbers(4, 6));
  }

  @Test
  void positionsSurviveACopyToAnotherPlace() throws Exception {
    log(1, 3);
    shell("gzip -c logs/app.log >logs/app.log.1.gz; rm logs/app.log");
    log(4, 5);
    run();
    shell("cp -r logs copy; rm -r logs; mv copy logs");
    log(6, 6);
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 6));
  }

  @Test
  void aPlannedSliceIsFoundAfterItsLogWasRotatedAndPacked() throws Exception {
    pipeline(TAIL + "checks: {stop: from batch}\n");
    log(1, 3);
    txn("run").exits(1);
    log(4, 4);
    shell("gzip -c logs/app.log >logs/app.log.1.gz; rm logs/app.log");
    log(5, 9);
    pipeline(TAIL);
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(1, 9));
  }

  @ParameterizedTest
  @ValueSource(strings = {"1B", "20B", "1MiB"})
  void csvIsCutBetweenRecordsAndKeepsItsHeaderAndLineNumbers(String batchSize) throws IOException {
    pipeline(
        TAIL.replace("settle", "batch_size: " + batchSize + ", settle")
                .replace("type: lines", "type: csv, origin: true")
            + "on_bad_record: reject\n");
    append(LOG, "\uFEFFReport\r\nid;note\r\n1;\"a\r\n2;b\"\r\n3;c\r\n4;\"d\r\n");
    txn("run", "--max-txns", "1").exits(0);
    run();
    append(LOG, "e\"\r");
    run();
    append(LOG, "\n5;\"x\"y\r\n6;f\r\n");
    run();

    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"note\":\"a\\r\\n2;b\",\"_file\":\"logs/app.log\",\"_line\":3}",
                "{\"id\":3,\"note\":\"c\",\"_file\":\"logs/app.log\",\"_line\":5}",
            "{\"id\":4,\"note\":\"d\\r\\ne\",\"_file\":\"logs/app.log\",\"_line\":6}",
                "{\"id\":6,\"note\":\"f\",\"_file\":\"logs/app.log\",\"_line\":9}");
    assertThat(inspect().get("rejected").asInt()).isEqualTo(1);
  }

  @Test
  void aStackTraceIsOneRecordAndWaitsUntilItIsComplete() throws IOException {
    String yaml =
        TAIL.replace("settle", "batch_size: 1B, settle")
            .replace("type: lines", "type: lines, record_start: '\\d+ '");
    pipeline(yaml.replace("0s", "1h"));
    append(LOG, "1 fine\n2 boom\n\tat a\n\n");
    run();
    assertThat(arrived()).containsExactly("1 fine");

    append(LOG, "\tat b\n3 last\n");
    pipeline(yaml);
    run();

    assertThat(arrived()).containsExactly("1 fine", "2 boom\n\tat a\n\n\tat b", "3 last");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void anyOrderOfWritesRotationsAndPartialRunsLosesAndRepeatsNothing(long seed) throws Exception {
    Random random = new Random(seed);
    pipeline(TAIL.replace("settle", "batch_size: 40B, settle"));
    String shift =
        "cd logs; touch app.log; for n in $(seq 60 -1 1); do for z in '' .gz; do [ ! -e"
            + " app.log.$n$z ] || mv app.log.$n$z app.log.$((n + 1))$z; done; done; ";
    int last = 0;
    log(0, 0);
    for (int step = 0; step < 50; step++) {
      switch (random.nextInt(10)) {
        case 0 -> shell(shift + "mv app.log app.log.1");
        case 1 -> shell(shift + "cp app.log app.log.1; : >app.log");
        case 2 -> shell("cd logs; for f in app.log.[12]; do [ ! -e $f ] || gzip -f $f; done");
        case 3 -> {
          shell(shift + "cp app.log app.log.1");
          txn("run", "--max-txns", "1").exits(0);
          shell(": >logs/app.log");
        }
        case 4, 5 ->
            assertThat(txn("run", "--max-txns", "" + (1 + random.nextInt(3))).exits(0).remarks())
                .isEmpty();
        default -> {
          int first = last + 1;
          last += 1 + random.nextInt(20);
          log(first, last);
        }
      }
    }
    runQuietly();

    assertThat(arrived()).isEqualTo(numbers(0, last));
  }
}
