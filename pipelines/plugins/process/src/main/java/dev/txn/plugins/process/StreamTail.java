package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;

/** Drains a stream in the background, and keeps its last lines for an error message. */
final class StreamTail {
  private static final int LINES = 5;

  /** A longer line is left out whole, since one cut in a secret could not be masked. */
  private static final int LONGEST_LINE = 2000;

  private static final long MILLIS_TO_END = 1000;

  private final Deque<String> lines = new ArrayDeque<>();
  private final Thread reader;

  StreamTail(InputStream stream) {
    reader = new Thread(() -> drain(stream), "txn-stderr");
    reader.setDaemon(true);
    reader.start();
  }

  /**
   * The last lines. It waits only briefly, since a child of the program may hold the stream open.
   */
  String await() throws InterruptedException {
    reader.join(MILLIS_TO_END);
    synchronized (lines) {
      return String.join(" | ", lines);
    }
  }

  private void drain(InputStream stream) {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    try (stream) {
      for (int b = stream.read(); b >= 0; b = stream.read()) {
        if (b == '\n' || b == '\r') {
          keep(line);
        } else if (line.size() <= LONGEST_LINE) {
          line.write(b);
        }
      }
    } catch (IOException e) {
      // The program is gone, and what it said so far is all there is.
    }
    keep(line);
  }

  private void keep(ByteArrayOutputStream line) {
    String text = line.size() > LONGEST_LINE ? "(a long line)" : line.toString(UTF_8).strip();
    line.reset();
    synchronized (lines) {
      if (!text.isEmpty()) {
        lines.add(text);
      }
      if (lines.size() > LINES) {
        lines.remove();
      }
    }
  }
}
