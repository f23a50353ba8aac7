package dev.txn.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.source.Unread;
import dev.txn.cli.console.ProgressLine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class CommandLineTest {
  private static final List<String> WORDS =
      List.of(
          "run",
          "-q",
          "--quiet",
          "p.yaml",
          "/a/b-c.yml",
          ".",
          "-",
          "--",
          "--json",
          "@p",
          "",
          "--help");

  @Test
  void whatTheShortcutReadsIsWhatTheParserReads() {
    int taken = 0;
    for (int choice = 0; choice < Math.pow(WORDS.size() + 1, 3); choice++) {
      List<String> rest = new ArrayList<>();
      for (int left = choice; left > 0; left /= WORDS.size() + 1) {
        WORDS.stream().skip(left % (WORDS.size() + 1)).limit(1).forEach(rest::add);
      }
      Optional<RunCommand> quick =
          RunCommand.parseWithoutPicocli(Stream.concat(Stream.of("run"), rest.stream()).toList());
      if (quick.isPresent()) {
        RunCommand parsed = new RunCommand();
        assertThat(
                new CommandLine(parsed)
                    .parseArgs(rest.toArray(String[]::new))
                    .isUsageHelpRequested())
            .isFalse();
        assertThat(quick.get()).as("%s", rest).usingRecursiveComparison().isEqualTo(parsed);
        taken++;
      }
    }
    assertThat(taken).isGreaterThan(20);
    assertThat(RunCommand.parseWithoutPicocli(List.of("inspect"))).isEmpty();
  }

  @Test
  void progressTellsTheTimeLeftOnlyWhereTheTotalIsKnown() {
    Duration taken = Duration.ofSeconds(30);
    assertThat(ProgressLine.describe(1 << 28, 3_000_000, Unread.bytes(1 << 30), taken))
        .isEqualTo("256MiB of 1GiB, 3,000,000 records, 100,000 a second, 1m 30s left");
    assertThat(ProgressLine.describe(0, 30, new Unread(3930, Unread.Unit.RECORDS, Map.of()), taken))
        .isEqualTo("30 records, 1 a second, 1h 5m left");
    assertThat(ProgressLine.describe(2048, 60, Unread.bytes(1024), taken))
        .isEqualTo("2KiB, 60 records, 2 a second");
    assertThat(ProgressLine.describe(2048, 60, null, taken))
        .isEqualTo("2KiB, 60 records, 2 a second");
  }
}
