package dev.txn.cli;

import static dev.txn.engine.support.Invariants.verify;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.cli.command.TxnCommand;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.console.Signals;
import dev.txn.cli.logging.Logging;
import dev.txn.engine.operation.session.LibraryPreloader;
import dev.txn.engine.support.Folders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs the most common commands once, so that Java can list the classes that they load. The build
 * puts those classes in a class data archive, from which the launcher starts.
 */
public final class ClassArchiveTrainer {
  private static final List<String> PIPELINES =
      List.of(
          """
          name: first
          coordinator: {type: files, path: "*.jsonl", settle: 0s}
          emitter: {type: jsonl, columns: {id: bigint, at: timestamptz, price: "decimal(9,2)"}}
          on_bad_record: reject
          dedupe: {key: [id]}
          outputs:
            text: {type: files, path: text}
            totals: {type: state, key: [id], merge: {price: sum}}
          """,
          """
          name: second
          coordinator: {type: tail, path: "*.csv", settle: 0s}
          emitter: {type: csv}
          outputs:
            columns: {type: files, path: columns, format: parquet}
            table: {type: jdbc, url: "jdbc:sqlite:rows.db", table: t}
          """);

  private ClassArchiveTrainer() {}

  public static void main(String[] arguments) throws IOException {
    Logging.prepareProcess(List.of(), Map.of());
    LibraryPreloader.preloadStateLibraries();
    Signals.onRequestToStop(new AtomicBoolean());
    Path folder = Files.createTempDirectory("txn-");
    try {
      Files.writeString(
          folder.resolve("a.jsonl"),
          "{\"id\":1,\"at\":\"2026-01-31T08:00:00Z\",\"price\":1.50}\n{\"id\":[]}\n");
      Files.writeString(folder.resolve("a.csv"), "id,name\n1,a\n");

      for (String pipeline : PIPELINES) {
        Files.writeString(folder.resolve("pipeline.yaml"), pipeline);
        for (String command :
            List.of("run", "run", "inspect", "inspect,--json", "query,from transactions")) {
          ByteArrayOutputStream said = new ByteArrayOutputStream();
          int exit =
              TxnCommand.execute(
                  Invocation.unattended(folder, Map.of(), said, said), command.split(",", -1));
          verify(exit == ExitCodes.DONE, "txn " + command + " has failed: " + said.toString(UTF_8));
        }
      }
    } finally {
      Folders.delete(folder);
    }
  }
}
