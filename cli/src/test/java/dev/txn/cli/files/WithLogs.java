package dev.txn.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;

/** A test of the coordinator tail, over numbered lines. */
public abstract class WithLogs extends InFolder {
  static final String LOG = "logs/app.log";
  public static final String TAIL =
      """
      name: p
      retry: {backoff: 1ms}
      coordinator: {type: tail, path: "logs/*", settle: 0s}
      emitter: {type: lines}
      outputs: {out: {type: files, path: out}}
      """;

  @BeforeEach
  void followTheLogs() throws IOException {
    pipeline(TAIL);
  }

  public static List<String> numbers(int first, int last) {
    return IntStream.rangeClosed(first, last).mapToObj(Integer::toString).toList();
  }

  public void log(int first, int last) throws IOException {
    append(LOG, String.join("\n", numbers(first, last)) + "\n");
  }

  List<String> arrived() throws IOException {
    return linesIn("out").stream().map(line -> parse(line).get("line").asString()).toList();
  }

  void runQuietly() {
    assertThat(run().remarks()).isEmpty();
  }
}
