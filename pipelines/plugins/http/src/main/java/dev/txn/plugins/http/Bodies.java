package dev.txn.plugins.http;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * Bodies go to a file, so that their size costs no memory, and a whole one is known before any
 * record is read.
 */
final class Bodies {
  private static final ByteSize LARGEST = new ByteSize(4L << 30);
  private static final long MILLIS_BETWEEN_LOOKS = 100;

  private Bodies() {}

  /** Java's own timeout ends with the headers, so a body that stops is noticed by its file. */
  static <T> T await(Future<T> pending, AtomicBoolean isAnswering, Path file, Duration patience)
      throws InterruptedException, ExecutionException {
    long size = -1;
    long grewAt = 0;
    while (true) {
      try {
        return pending.get(MILLIS_BETWEEN_LOOKS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException e) {
        if (!isAnswering.get() || file.toFile().length() > size) {
          size = requireSmallEnough(file.toFile().length());
          grewAt = System.nanoTime();
        } else if (System.nanoTime() - grewAt > patience.toNanos()) {
          throw new ExecutionException(new HttpTimeoutException("the body has stopped"));
        }
      }
    }
  }

  static Path unpacked(HttpResponse<Path> response) throws IOException {
    String encoding =
        response
            .headers()
            .firstValue("Content-Encoding")
            .orElse("identity")
            .toLowerCase(Locale.ROOT);
    if (encoding.equals("identity") || Files.size(response.body()) == 0) {
      return response.body();
    } else if (!encoding.endsWith("gzip")) {
      throw new TxnException(
          Fault.PERMANENT,
          Address.shown(response.uri())
              + " is packed with "
              + encoding
              + ", and only gzip was asked for");
    }
    Path plain = response.body().resolveSibling(response.body().getFileName() + "-unpacked");
    try (InputStream in = new GZIPInputStream(Files.newInputStream(response.body()), 1 << 16);
        OutputStream out = Files.newOutputStream(plain)) {
      byte[] buffer = new byte[1 << 16];
      long size = 0;
      for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
        size = requireSmallEnough(size + count);
        out.write(buffer, 0, count);
      }
    } catch (EOFException | ZipException e) {
      throw TxnException.of(
          Fault.PASSING,
          Address.shown(response.uri()) + " gave gzip that is cut short or damaged",
          e);
    }
    return plain;
  }

  private static long requireSmallEnough(long size) {
    if (size > LARGEST.bytes()) {
      throw new TxnException(
          Fault.PERMANENT,
          "one answer has more than " + LARGEST,
          "ask for smaller pages or windows");
    }
    return size;
  }
}
