package dev.txn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.TxnException;
import dev.txn.cli.text.Words;
import dev.txn.engine.pipeline.PipelineFileException;
import dev.txn.engine.support.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes for one command. Reports go to standard output, unless rows do; remarks go to standard
 * error. Under {@code --json} each is one object on one line.
 */
final class Console {
  private final Invocation invocation;
  private final boolean json;
  private final boolean debug;
  private volatile boolean rowsUseOutput;
  private boolean hasStatus;

  Console(Invocation invocation, boolean json, boolean debug) {
    this.invocation = invocation;
    this.json = json;
    this.debug = debug;
  }

  boolean isJson() {
    return json;
  }

  OutputStream claimOutputForRows() {
    rowsUseOutput = true;
    return invocation.out();
  }

  void report(String line) {
    write(rowsUseOutput ? invocation.err() : invocation.out(), line);
  }

  static ObjectNode event(String type) {
    return Json.object().put("type", type);
  }

  /** An event with the record's components as its fields. */
  static ObjectNode event(String type, Record result) {
    return event(type).setAll((ObjectNode) Json.tree(result));
  }

  void report(ObjectNode event) {
    report(Json.text(event));
  }

  /** Reports the result of a command that has succeeded, as a record or in words. */
  int done(String type, Record result, List<String> words) {
    if (json) {
      report(event(type, result));
    } else {
      words.forEach(this::report);
    }
    return ExitCodes.DONE;
  }

  void warning(String message, @Nullable String hint) {
    if (json) {
      write(
          invocation.err(), Json.text(event("warning").put("message", message).put("hint", hint)));
    } else {
      remark("warning: " + message, hint);
    }
  }

  void note(String message) {
    write(
        invocation.err(),
        json ? Json.text(event("note").put("message", message)) : "note: " + message);
  }

  /** Shows a failure after {@code subject}, and returns its exit code. */
  int failure(String subject, TxnException failure) {
    int code = ExitCodes.of(failure.fault());
    if (json) {
      ObjectNode event =
          event("error")
              .put("exit_code", code)
              .put("message", failure.getMessage())
              .put("hint", failure.hint());
      ArrayNode problems = event.putArray("problems");
      if (failure instanceof PipelineFileException wrong) {
        wrong
            .problems()
            .forEach(
                problem ->
                    problems
                        .addObject()
                        .put("file", wrong.file().toString())
                        .put("line", problem.place().line())
                        .put("column", problem.place().column())
                        .put("message", problem.message())
                        .put("hint", problem.hint()));
      }
      report(event);
    } else {
      if (failure instanceof PipelineFileException wrong) {
        wrong
            .problems()
            .forEach(
                problem ->
                    remark(
                        wrong.file()
                            + ":"
                            + problem.place().line()
                            + ":"
                            + problem.place().column()
                            + ": error: "
                            + problem.message(),
                        problem.hint()));
      }
      remark(subject + ": " + failure.getMessage(), failure.hint());
    }
    if (debug) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      trace.toString().lines().forEach(line -> write(invocation.err(), line.replace("\t", "    ")));
    }
    return code;
  }

  synchronized void remark(String message, @Nullable String hint) {
    write(invocation.err(), message);
    if (hint != null) {
      write(invocation.err(), "  hint: " + hint);
    }
  }

  /**
   * Shows a line that whatever is written next takes the place of. Rows on the same terminal would
   * run into it.
   */
  synchronized void status(String line) {
    if (hasStatus || !(line.isEmpty() || rowsUseOutput)) {
      // With wrapping off, a narrow terminal cuts the line instead of scrolling.
      send(invocation.err(), "\r\033[K" + (line.isEmpty() ? "" : "\033[?7l" + line + "\033[?7h"));
      hasStatus = !line.isEmpty();
    }
  }

  private synchronized void write(OutputStream stream, String line) {
    status("");
    send(stream, Words.inert(line) + "\n");
  }

  private static void send(OutputStream stream, String text) {
    try {
      stream.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      // A reader that has gone, as head does, must not stop a commit half way.
    }
  }
}
