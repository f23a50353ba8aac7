package dev.txn.testkit;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.engine.pipeline.Pipeline;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Tests the contract of a {@link Format}. */
public interface FormatContract extends PluginContract {
  /** The key {@code format} and the format's settings, in YAML, each on a line of its own. */
  String format();

  /** An input whose records have these values in a field {@code id}. */
  byte[] encode(List<Long> ids);

  /** A pipe or a network may hand over a byte at a time. */
  @Test
  default void theSizeOfReadsMakesNoDifference() throws IOException {
    List<Long> ids = LongStream.range(0, 3000).boxed().toList();
    for (int most : new int[] {1, 7, Integer.MAX_VALUE}) {
      assertEquals(
          ids,
          decode(
              new ByteArrayInputStream(encode(ids)) {
                @Override
                public synchronized int read(byte[] bytes, int offset, int length) {
                  return super.read(bytes, offset, Math.min(length, most));
                }
              }));
    }
  }

  /** A read that fails must not look like the end. */
  @Test
  default void aFailedReadIsPassedOn() {
    InputStream breaking =
        new SequenceInputStream(
            new ByteArrayInputStream(encode(List.of(1L, 2L))),
            new BlockInputStream() {
              @Override
              public int read(byte[] bytes, int offset, int length) throws IOException {
                throw new IOException("the connection is lost");
              }
            });
    assertThrows(IOException.class, () -> decode(breaking));
  }

  /**
   * Input that is cut or damaged gives bad records or a {@link TxnException}, and never a crash.
   */
  @Test
  default void damageIsReportedAsSuch() {
    byte[] whole = encode(List.of(1L, 22L, 333L));
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      byte[] damaged = Arrays.copyOf(whole, 1 + random.nextInt(whole.length));
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt(256);
      assertDoesNotThrow(
          () -> {
            try {
              decode(new ByteArrayInputStream(damaged));
            } catch (TxnException e) {
              assertEquals(Fault.PERMANENT, e.fault());
            }
          },
          () -> "for the bytes " + HexFormat.of().formatHex(damaged));
    }
  }

  private List<Long> decode(InputStream input) throws IOException {
    Pipeline pipeline =
        new TestPipeline(
                this,
                "contract",
                "coordinator: {type: sequence}\nemitter:\n"
                    + ("type: exec\ncommand: [cat]\ncolumns: {id: bigint}\n" + format()).indent(2))
            .load();
    Ids ids = new Ids(pipeline.transform().columns());
    requireNonNull(pipeline.source().format()).decode(input, ids);
    return ids.good();
  }
}
