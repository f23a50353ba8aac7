import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.cli.command.TxnCommand;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.logging.Logging;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/**
 * Runs one txn command for each line of JSON on standard input, as {@code txn shell} does, and
 * answers with a line. An empty line asks for a garbage collection. It needs shim.c preloaded.
 */
public final class CommandHost {
  private CommandHost() {}

  /** {@code faults} has the shim's variables. */
  public record Request(String folder, List<String> words, Map<String, String> faults) {}

  public static void main(String[] arguments) throws IOException {
    Logging.prepareProcess(List.of(), System.getenv());
    System.load(System.getenv("LD_PRELOAD"));
    PrintStream answers = System.out;
    System.setOut(System.err);
    JsonMapper json = new JsonMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      if (line.isEmpty()) {
        System.gc();
        continue;
      }
      Request request = json.readValue(line, Request.class);
      ByteArrayOutputStream said = new ByteArrayOutputStream();
      request.faults().forEach(CommandHost::setVariable);
      int exit =
          TxnCommand.execute(
              Invocation.unattended(Path.of(request.folder()), System.getenv(), said, said),
              request.words().toArray(String[]::new));
      request.faults().keySet().forEach(name -> setVariable(name, ""));
      answers.println(json.writeValueAsString(List.of(exit, said.toString(UTF_8))));
    }
  }

  private static native void setVariable(String name, String value);
}
