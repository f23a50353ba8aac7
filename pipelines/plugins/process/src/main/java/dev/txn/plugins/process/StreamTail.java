package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.settings.ByteSize;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Drains a stream in the background, and keeps its last lines for an error message. */
final class StreamTail {
  /** A program that writes more than this is assumed to be stuck in a loop. */
  static final ByteSize MAX_OUTPUT = new ByteSize(256L << 20);

  private static final int KEPT_LINES = 5;

  /** A longer line is left out entirely, since a secret that was cut in two could not be masked. */
  private static final int LONGEST_LINE = 2000;

  private static final long DRAIN_WAIT_MILLIS = 1000;

  private final Deque<String> lines = new ArrayDeque<>();
  private final Thread reader;

  private volatile boolean isFlooded;

  StreamTail(InputStream stream, Runnable onFlood) {
    reader = new Thread(() -> drain(stream, onFlood), "txn-stderr");
    reader.setDaemon(true);
    reader.start();
  }

  /**
   * Waits for the last lines, but only briefly, since a child of the program may hold the stream
   * open.
   */
  void await() throws InterruptedException {
    reader.join(DRAIN_WAIT_MILLIS);
  }

  List<String> lines() {
    synchronized (lines) {
      return List.copyOf(lines);
    }
  }

  boolean isFlooded() {
    return isFlooded;
  }

  private void drain(InputStream stream, Runnable onFlood) {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    byte[] buffer = new byte[1 << 16];
    long total = 0;
    try (stream) {
      for (int count = stream.read(buffer); count >= 0; count = stream.read(buffer)) {
        int start = 0;
        for (int at = start; at <= count; at++) {
          if (at == count || buffer[at] == '\n' || buffer[at] == '\r') {
            line.write(buffer, start, line.size() > LONGEST_LINE ? 0 : at - start);
            start = at + 1;
            if (at < count) {
              keepLine(line);
            }
          }
        }
        total += count;
        if (total > MAX_OUTPUT.bytes()) {
          isFlooded = true;
          onFlood.run();
          break;
        }
      }
    } catch (IOException e) {
      // The program is gone, and what it said so far is all there is.
    }
    keepLine(line);
  }

  private void keepLine(ByteArrayOutputStream line) {
    String text = line.size() > LONGEST_LINE ? "(a long line)" : line.toString(UTF_8).strip();
    line.reset();
    synchronized (lines) {
      if (!text.isEmpty()) {
        lines.add(text);
      }
      if (lines.size() > KEPT_LINES) {
        lines.remove();
      }
    }
  }
}
