package dev.txn.engine.process.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BackgroundOutputStreamTest {
  private final AtomicInteger handedOver = new AtomicInteger();
  private final Executor threads =
      task -> {
        handedOver.incrementAndGet();
        new Thread(task).start();
      };

  @Test
  void everyByteArrivesInOrderWhileCoresComeAndGo() throws IOException {
    for (int seed = 0; seed < 10; seed++) {
      Random random = new Random(seed);
      byte[] bytes = new byte[8 * BackgroundOutputStream.BLOCK + seed];
      random.nextBytes(bytes);
      ByteArrayOutputStream target = new ByteArrayOutputStream();
      try (OutputStream out =
          new BackgroundOutputStream(target, threads, () -> random.nextInt(20) > 0)) {
        for (int at = 0; at < bytes.length; ) {
          int length =
              Math.min(
                  bytes.length - at,
                  random.nextInt(
                      random.nextInt(30) == 0 ? 2 * BackgroundOutputStream.BLOCK : 100_000));
          out.write(bytes, at, length);
          at += length;
        }
      }
      assertThat(Arrays.mismatch(target.toByteArray(), bytes)).as("seed %d", seed).isNegative();
    }
    assertThat(handedOver).hasValueGreaterThan(10);
  }

  @Test
  void aFailureOnTheOtherThreadIsThrown() throws IOException {
    Thread caller = Thread.currentThread();
    OutputStream out =
        new BackgroundOutputStream(
            new OutputStream() {
              @Override
              public void write(int one) throws IOException {
                if (Thread.currentThread() != caller) {
                  throw new IOException("No space left on device");
                }
              }
            },
            threads,
            () -> true);
    for (int block = 0; block < 3; block++) {
      out.write(new byte[BackgroundOutputStream.BLOCK]);
    }
    assertThatThrownBy(out::close)
        .isInstanceOf(IOException.class)
        .hasMessage("No space left on device");
  }
}
