package dev.txn.cli.s3;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Passes requests on to the test's own store, and gives those answers of Amazon's that the store
 * never gives.
 */
final class S3StandIn implements AutoCloseable {
  private static final Pattern LENGTH = Pattern.compile("(?i)\r\ncontent-length: (\\d+)");

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicInteger timesLeft = new AtomicInteger();
  private volatile Rule rule;

  /** With a status of 0 the request is passed on after the action. */
  private record Rule(Pattern request, Runnable action, int status, String code, String message) {}

  S3StandIn(int storePort) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            threads.submit(() -> serve(client, storePort));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Acts once, before the next request whose first line starts with this pattern. */
  void before(String request, Runnable action) {
    refuse(request, 1, action, 0, "", "");
  }

  /** Acts, and answers with an error, for the next {@code times} of such requests. */
  void refuse(String request, int times, Runnable action, int status, String code, String message) {
    rule = new Rule(Pattern.compile(request), action, status, code, message);
    timesLeft.set(times);
  }

  boolean hasActed() {
    return timesLeft.get() <= 0;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }

  /** One request for each connection, so that the end of the answer needs no parsing. */
  private Void serve(Socket client, int storePort) throws IOException {
    try (client) {
      InputStream in = new BufferedInputStream(client.getInputStream());
      OutputStream out = client.getOutputStream();
      String head = readHead(in);
      if (head.contains("100-continue")) {
        out.write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
      }
      Matcher length = LENGTH.matcher(head);
      byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
      Rule current = rule;
      if (current != null
          && current.request().matcher(head).lookingAt()
          && timesLeft.getAndDecrement() > 0) {
        current.action().run();
        if (current.status() != 0) {
          String error =
              head.startsWith("HEAD")
                  ? ""
                  : "<Error><Code>%s</Code><Message>%s</Message></Error>"
                      .formatted(current.code(), current.message());
          out.write(
              ("HTTP/1.1 "
                      + current.status()
                      + " No\r\nConnection: close\r\nContent-Length: "
                      + error.length()
                      + "\r\n\r\n"
                      + error)
                  .getBytes(ISO_8859_1));
          return null;
        }
      }
      try (Socket store = new Socket(InetAddress.getLoopbackAddress(), storePort)) {
        store
            .getOutputStream()
            .write(
                head.replaceAll("(?i)\r\n(connection|expect): [^\r]*", "")
                    .replace("\r\n\r\n", "\r\nConnection: close\r\n\r\n")
                    .getBytes(ISO_8859_1));
        store.getOutputStream().write(body);
        store.getInputStream().transferTo(out);
      }
      return null;
    }
  }

  private static String readHead(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.lastIndexOf("\r\n\r\n") < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      head.append((char) next);
    }
    return head.toString();
  }
}
