package dev.txn.engine.process.local;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * Writes to a target stream on another thread, once more than one block has been written and while
 * a core is free. A lone attempt thus has its input digested and compressed on a second core.
 * {@link #close} waits until the target has all bytes, and throws any failure.
 */
final class BackgroundOutputStream extends OutputStream {
  static final int BLOCK = 1 << 20;

  private final OutputStream target;
  private final Executor threads;
  private final BooleanSupplier isCoreFree;
  private long written;
  private byte[] filling = {};
  private byte[] spare = {};
  private int filled;
  private CompletableFuture<Void> pendingWrite = CompletableFuture.completedFuture(null);

  BackgroundOutputStream(OutputStream target, Executor threads, BooleanSupplier isCoreFree) {
    this.target = target;
    this.threads = threads;
    this.isCoreFree = isCoreFree;
  }

  @Override
  public void write(int one) throws IOException {
    write(new byte[] {(byte) one}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    written += length;
    if (written <= BLOCK || length > BLOCK || !isCoreFree.getAsBoolean()) {
      flush();
      target.write(bytes, offset, length);
      return;
    } else if (filled + length > filling.length) {
      writeInBackground();
    }
    System.arraycopy(bytes, offset, filling, filled, length);
    filled += length;
  }

  @Override
  public void flush() throws IOException {
    await();
    int count = filled;
    filled = 0;
    if (count > 0) {
      target.write(filling, 0, count);
    }
  }

  /** Leaves the target open. */
  @Override
  public void close() throws IOException {
    flush();
  }

  private void writeInBackground() throws IOException {
    await();
    byte[] full = filling;
    int count = filled;
    pendingWrite =
        CompletableFuture.runAsync(
            () -> {
              try {
                target.write(full, 0, count);
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            },
            threads);
    filling = spare.length == 0 ? new byte[BLOCK] : spare;
    spare = full;
    filled = 0;
  }

  // Not interruptible, since the target must not be closed while the other thread writes to it.
  private void await() throws IOException {
    try {
      pendingWrite.join();
    } catch (CompletionException e) {
      throw new IOException(
          Failures.classify(requireNonNull(e.getCause()), Fault.PASSING)
              .getMessage()
              .replaceFirst("^I/O error: ", ""),
          e);
    }
  }
}
