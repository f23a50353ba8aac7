package dev.txn.plugins.jdbc.window;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.stream.LongStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** A set of numbers with a compact text form, in which consecutive numbers take almost no space. */
public final class NumberSet {
  private static final int CONTINUATION_BIT = 0x80;
  private static final int BITS = 7;

  private final long[] sorted;

  private NumberSet(long[] sorted) {
    this.sorted = sorted;
  }

  public static NumberSet of(LongStream numbers) {
    return new NumberSet(numbers.sorted().toArray());
  }

  /** Reads what {@link #toString} has written. */
  public static NumberSet parse(String text) {
    LongStream.Builder numbers = LongStream.builder();
    try (InputStream in =
        new InflaterInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(text)))) {
      long number = 0;
      int shift = 0;
      for (byte b : in.readAllBytes()) {
        number += (long) (b & (CONTINUATION_BIT - 1)) << shift;
        shift = (b & CONTINUATION_BIT) == 0 ? 0 : shift + BITS;
        if (shift == 0) {
          numbers.add(number);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new NumberSet(numbers.build().toArray());
  }

  public boolean contains(long number) {
    return Arrays.binarySearch(sorted, number) >= 0;
  }

  public LongStream stream() {
    return Arrays.stream(sorted);
  }

  /**
   * Encodes the differences between the sorted numbers as varints (seven bits to a byte, lowest
   * first), then deflates them, and returns that in Base64.
   */
  @Override
  public String toString() {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new BufferedOutputStream(new DeflaterOutputStream(packed))) {
      long before = 0;
      for (long number : sorted) {
        long rest = number - before;
        for (; rest >>> BITS != 0; rest >>>= BITS) {
          out.write((int) rest | CONTINUATION_BIT);
        }
        out.write((int) rest);
        before = number;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(packed.toByteArray());
  }
}
