package dev.txn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.Plugin;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class OutsidePluginTest extends InFolder {
  private static final String SOURCE =
      """
      import dev.txn.api.*;
      import dev.txn.api.rows.*;
      import dev.txn.api.settings.*;
      import dev.txn.api.source.*;

      @Plugin(name = "squares", summary = "Squares of numbers.")
      public class Squares implements EmitterFactory<Squares.Settings, NumberRange> {
        public record Settings(@Default("0") long addTo) {}
        public Class<Settings> settings() { return Settings.class; }
        public Class<NumberRange> metadata() { return NumberRange.class; }
        public Emitter<NumberRange> create(Settings settings, EmitterContext context) {
          return (attempt, range, collector) -> {
            RowWriter rows = collector.rows("squares");
            for (long n = range.from(); n < range.to(); n++) {
              rows.setDouble(0, n == 2 ? 0.5 : n * n + settings.addTo());
              rows.endRow(n + 1);
            }
          };
        }
      }
      """;

  @Test
  void anEmitterOfRowsInItsOwnJarIsRunAndDigested() throws IOException {
    write("classes/META-INF/services/dev.txn.api.source.EmitterFactory", "Squares\n");
    String api = Plugin.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    tool("javac", "-cp", api, "-d", folder + "/classes", write("Squares.java", SOURCE).toString());
    tool(
        "jar",
        "cf",
        Files.createDirectory(folder.resolve("jars")) + "/squares.jar",
        "-C",
        folder + "/classes",
        ".");
    String yaml =
        "coordinator: {type: sequence, step: 4, end: 4}\n"
            + "emitter: {type: squares, add_to: 10, columns: {id: bigint}}\n"
            + "on_bad_record: reject\n"
            + TO_OUT;
    pipeline(yaml);
    txn("run").exits(2).says("no emitter \"squares\"");
    environment.put("TXN_PLUGIN_PATH", "jars");

    run();

    assertThat(idsIn("out")).containsExactly(10L, 11L, 19L);
    txn("inspect", "--txid", "1").says("squares:3", "{\"id\":\"0.5\"}");
    txn("replay", "--txid", "1").exits(0);
    pipeline(yaml.replace("10", "20"));
    txn("replay", "--txid", "1").exits(3);
  }

  private static void tool(String name, String... arguments) {
    assertThat(
            java.util.spi.ToolProvider.findFirst(name)
                .orElseThrow()
                .run(System.out, System.err, arguments))
        .isZero();
  }
}
