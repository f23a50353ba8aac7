package dev.txn.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** Stands between txn and a server of the test's own, and breaks connections at a chosen text. */
public final class Cutter implements AutoCloseable {
  public final AtomicInteger cuts = new AtomicInteger();

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private volatile String inAnswer;
  private volatile Runnable atTheCut;
  private volatile String inRequest;
  private volatile boolean isAway;

  public Cutter(int serverPort) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
            AtomicBoolean isLastRequest = new AtomicBoolean();
            threads.submit(
                () ->
                    forward(
                        client,
                        server,
                        text -> {
                          if (inRequest != null && text.contains(inRequest)) {
                            isLastRequest.set(true);
                          }
                          return !isAway;
                        }));
            threads.submit(
                () -> forward(server, client, text -> passes(text, isLastRequest.get())));
          }
        });
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Once, in place of the part of an answer that has this text. */
  public void cutAnswerAt(String text, Runnable action) {
    atTheCut = action;
    inAnswer = text;
  }

  /**
   * The request with this text is carried out but not answered, and no later one arrives. Null ends
   * that.
   */
  public void goAwayAfter(String text) {
    inRequest = text;
    isAway = false;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }

  private boolean passes(String answer, boolean isToLastRequest) {
    if (isToLastRequest && !isAway && !answer.startsWith("HTTP/1.1 100")) {
      isAway = true;
      cuts.incrementAndGet();
    } else if (inAnswer != null && answer.contains(inAnswer)) {
      inAnswer = null;
      cuts.incrementAndGet();
      atTheCut.run();
      return false;
    }
    return !isAway;
  }

  private static Void forward(Socket from, Socket to, Predicate<String> passes) throws IOException {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[1 << 16];
      String before = "";
      for (int count = from.getInputStream().read(buffer);
          count > 0;
          count = from.getInputStream().read(buffer)) {
        String text = new String(buffer, 0, count, ISO_8859_1);
        // With the end of the last part, in case the text lies across the border.
        if (!passes.test(text.startsWith("HTTP/") ? text : before + text)) {
          break;
        }
        to.getOutputStream().write(buffer, 0, count);
        before = text.substring(Math.max(0, count - 16));
      }
      return null;
    }
  }
}
