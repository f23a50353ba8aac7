package dev.txn.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stands between txn and a database of the test's own, and can lose a connection while a commit is
 * in flight.
 */
public final class Relay implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final URI server;
  private final String url;

  /** What to wait for, before the next commit is held back. */
  public volatile String trigger;

  public final AtomicInteger lateCommits = new AtomicInteger();

  public Relay(Db db) throws IOException {
    server = URI.create(db.url().substring("jdbc:".length()));
    url = db.url().replace(":" + server.getPort() + "/", ":" + listener.getLocalPort() + "/");
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket database = new Socket(server.getHost(), server.getPort());
            client.setTcpNoDelay(true);
            database.setTcpNoDelay(true);
            threads.submit(() -> database.getInputStream().transferTo(client.getOutputStream()));
            threads.submit(() -> forward(client, database));
          }
        });
  }

  public String url() {
    return url;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }

  private Void forward(Socket client, Socket database) throws Exception {
    try (client;
        database) {
      byte[] buffer = new byte[1 << 16];
      boolean isArmed = false;
      for (int count = client.getInputStream().read(buffer);
          count > 0;
          count = client.getInputStream().read(buffer)) {
        String text = new String(buffer, 0, count, ISO_8859_1);
        isArmed |= trigger != null && text.contains(trigger);
        if (isArmed && text.contains("COMMIT")) {
          trigger = null;
          client.close();
          // Long enough for txn to read the old mark, and to start again.
          Thread.sleep(1500);
          database.getOutputStream().write(buffer, 0, count);
          lateCommits.incrementAndGet();
          Thread.sleep(500);
          return null;
        }
        database.getOutputStream().write(buffer, 0, count);
      }
    }
    return null;
  }
}
