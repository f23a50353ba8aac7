package dev.txn.cli.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.RealProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * Builds the guide's plugin as its reader would, outside this build, and holds it to its contract.
 */
class PluginGuideIT extends RealProcess {
  private static final String PAGE = "txn-extending.7";

  @BeforeEach
  void copyTheSources() throws IOException {
    write("Squares.java", Manual.blocks(PAGE, "java").get(0));
    write("SquaresTest.java", Manual.blocks(PAGE, "java").get(1));
  }

  @Test
  void itIsShortBuildsAndRuns() throws Exception {
    assertThat(Files.readAllLines(folder.resolve("Squares.java"))).hasSizeLessThan(60);
    build();
    assertThat(folder.resolve("said"))
        .content()
        .contains("emitter squares", "{\"id\":3,\"square\":19}");
    txn("run").exits(2).says("no emitter \"squares\"");
    environment.put("TXN_PLUGIN_PATH", "squares.jar");
    txn("schema").exits(0).says("add_to");
    txn("replay", "--txid", "1").exits(0);
    pipeline(Files.readString(folder.resolve("pipeline.yaml")).replace("add_to: 10", "add_to: 20"));
    txn("replay", "--txid", "1").exits(0).says("input from the kept copy");
    pipeline(Files.readString(folder.resolve("pipeline.yaml")) + "keep: {input: 0s}\n");
    txn("run").exits(0);
    txn("replay", "--txid", "1").exits(3);
    pipeline(
        Files.readString(folder.resolve("pipeline.yaml"))
            .replace("add_to: 20", "columns: {square: boolean}")
            .replace("end: 4", "end: 6"));
    txn("run", "--max-rejects", "2").exits(0);
    txn("inspect", "--txid", "3").says("squares:4", "{\"square\":\"16\"}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "n * n|n * n|",
        "n * n|System.nanoTime()|aReplayGivesTheSameRecords()",
        "@Doc(\"What to add to each.\")|''|theSourcesSettingsAreDescribed()"
      })
  void theContractPassesItAndFailsABrokenOne(String right, String wrong, String failing)
      throws Exception {
    write("Squares.java", Files.readString(folder.resolve("Squares.java")).replace(right, wrong));
    write("classes/META-INF/services/dev.txn.api.source.EmitterFactory", "Squares\n");
    assertThat(
            ToolProvider.findFirst("javac")
                .orElseThrow()
                .run(
                    System.out,
                    System.err,
                    "-cp",
                    System.getProperty("java.class.path"),
                    "-d",
                    folder + "/classes",
                    folder + "/Squares.java",
                    folder + "/SquaresTest.java"))
        .isZero();
    // In a Java of its own, whose class path has the plugin, as a build's would.
    shell(
        "'"
            + System.getProperty("java.home")
            + "/bin/java' -XX:TieredStopAtLevel=1 -cp 'classes:"
            + System.getProperty("java.class.path")
            + "' '"
            + Runner.class.getName()
            + "' >failed");
    assertThat(Files.readAllLines(folder.resolve("failed")))
        .containsExactlyElementsOf(Stream.ofNullable(failing).toList());
  }

  /** Prints the names of the tests that fail. */
  public static final class Runner {
    public static void main(String[] arguments) {
      SummaryGeneratingListener results = new SummaryGeneratingListener();
      LauncherFactory.create()
          .execute(
              LauncherDiscoveryRequestBuilder.request()
                  .selectors(DiscoverySelectors.selectClass("SquaresTest"))
                  .build(),
              results);
      assertThat(results.getSummary().getTestsStartedCount()).isGreaterThan(4);
      results
          .getSummary()
          .getFailures()
          .forEach(failure -> System.out.println(failure.getTestIdentifier().getDisplayName()));
    }
  }

  private void build() throws Exception {
    shell(
        "PATH='"
            + System.getProperty("java.home")
            + "/bin':$PATH; TXN_HOME='"
            + LAUNCHER.getParent().getParent()
            + "'; txn() { sh '"
            + LAUNCHER
            + "' \"$@\"; }; exec >said\n"
            + Manual.blocks(PAGE, "sh").get(0));
  }
}
