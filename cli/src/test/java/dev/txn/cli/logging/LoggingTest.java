package dev.txn.cli.logging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.engine.support.Secrets;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class LoggingTest {
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final Console console =
      new Console(
          Invocation.unattended(Path.of(""), Map.of(), OutputStream.nullOutputStream(), err),
          false,
          false);

  @Test
  void aStackTraceIsMaskedEscapedAndIndented() {
    new Secrets().add("open-sesame", "${DOOR}");
    during(
        "warn",
        () ->
            LoggerFactory.getLogger("a")
                .warn(
                    "one\033[2J\rtwo\nthree",
                    new IOException("outer", new IOException("open-sesame"))));
    String said = err.toString(UTF_8);
    assertThat(said)
        .contains(" warn a: one", "IOException: ${DOOR}")
        .doesNotContain("open-sesame", "\033", "\r");
    assertThat(said.lines().skip(1)).isNotEmpty().allMatch(line -> line.startsWith("  "));
  }

  @Test
  void theLevelsOfAnInnerCommandEndWithIt() {
    Runnable log =
        () ->
            List.of("a", "a.b", "ab", "jdk.internal.httpclient.debug")
                .forEach(name -> LoggerFactory.getLogger(name).debug("x"));
    during(
        "info, a=DEBUG, a.b=off",
        () -> {
          during("trace", log);
          log.run();
        });
    log.run();
    assertThat(err.toString(UTF_8).lines().map(line -> line.split(" ")[2]))
        .containsExactly("a:", "a.b:", "ab:", "a:");
  }

  @Test
  void theManualSaysWhatVerboseEquals() {
    assertThat(Path.of("../man/txn.1.md"))
        .content(UTF_8)
        .contains("TXN_LOG=" + Logging.VERBOSE_LEVELS + "\n");
  }

  private void during(String levels, Runnable work) {
    Logging.during(
        () -> {
          work.run();
          return 0;
        },
        false,
        Map.of("TXN_LOG", levels),
        console);
  }
}
