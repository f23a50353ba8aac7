package dev.txn.plugins.xlsx;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that are appended and then read at any offset. The first megabytes stay in memory, and the
 * rest go to a temporary file.
 */
final class SpillBuffer implements Closeable {
  private static final int PAGE_BYTES = 4096;
  private static final int PAGES_IN_MEMORY = 1024;
  private static final int CACHED_PAGES = 256;

  private final List<byte[]> firstPages = new ArrayList<>();
  private final byte[][] cache = new byte[CACHED_PAGES][];
  private final long[] pageInCache = new long[CACHED_PAGES];
  private byte[] lastPage = new byte[PAGE_BYTES];
  private @Nullable FileChannel file;
  private long size;

  /** Opens a private file. The JDK unlinks it as it opens it, so a kill leaves nothing behind. */
  static FileChannel openTemporaryFile() throws IOException {
    return FileChannel.open(
        Path.of(System.getProperty("java.io.tmpdir"), "txn-" + UUID.randomUUID()),
        Set.of(
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  long size() {
    return size;
  }

  void append(byte[] bytes) throws IOException {
    for (int from = 0; from < bytes.length; ) {
      int offset = (int) (size % PAGE_BYTES);
      int count = Math.min(bytes.length - from, PAGE_BYTES - offset);
      System.arraycopy(bytes, from, lastPage, offset, count);
      from += count;
      size += count;
      if (size % PAGE_BYTES == 0) {
        storeLastPage();
      }
    }
  }

  byte[] read(long position, int length) throws IOException {
    byte[] bytes = new byte[length];
    for (int done = 0; done < length; ) {
      int offset = (int) ((position + done) % PAGE_BYTES);
      int count = Math.min(length - done, PAGE_BYTES - offset);
      System.arraycopy(page((position + done) / PAGE_BYTES), offset, bytes, done, count);
      done += count;
    }
    return bytes;
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }

  private void storeLastPage() throws IOException {
    if (firstPages.size() < PAGES_IN_MEMORY) {
      firstPages.add(lastPage);
      lastPage = new byte[PAGE_BYTES];
      return;
    } else if (file == null) {
      file = openTemporaryFile();
    }
    for (ByteBuffer page = ByteBuffer.wrap(lastPage); page.hasRemaining(); ) {
      file.write(page);
    }
  }

  private byte[] page(long number) throws IOException {
    if (number == size / PAGE_BYTES) {
      return lastPage;
    } else if (number < PAGES_IN_MEMORY) {
      return firstPages.get((int) number);
    }
    int slot = (int) (number % CACHED_PAGES);
    if (pageInCache[slot] != number) {
      ByteBuffer page = ByteBuffer.allocate(PAGE_BYTES);
      while (page.hasRemaining()) {
        if (requireNonNull(file)
                .read(page, (number - PAGES_IN_MEMORY) * PAGE_BYTES + page.position())
            < 0) {
          throw new EOFException("a temporary file is shorter than it was written");
        }
      }
      cache[slot] = page.array();
      pageInCache[slot] = number;
    }
    return cache[slot];
  }
}
