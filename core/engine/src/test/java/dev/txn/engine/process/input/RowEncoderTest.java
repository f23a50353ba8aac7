package dev.txn.engine.process.input;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RowEncoderTest {
  /** More than fit one byte of a varint. */
  private static final List<Column> FIELDS =
      IntStream.range(0, 130)
          .mapToObj(i -> new Column("c" + i, ColumnType.of(ColumnType.Kind.VARCHAR)))
          .toList();

  private static final int[] LENGTHS = {0, 0, 1, 2, 5, 127, 128, 129, 16_383, 16_384, 70_000};

  /** Lists the calls that it gets, with each column by its name. */
  private record Calls(List<Column> columns, List<String> made) implements RowWriter {
    Calls(List<Column> columns) {
      this(columns, new ArrayList<>());
    }

    @Override
    public String source() {
      return "rows";
    }

    @Override
    public int maxRecordBytes() {
      return Integer.MAX_VALUE;
    }

    @Override
    public void setText(int column, byte[] utf8, int from, int to) {
      made.add(columns.get(column).name() + " = " + hex(utf8, from, to));
    }

    @Override
    public void endRow(long line, byte[] raw, int from, int to) {
      made.add("end " + line + " " + hex(raw, from, to));
    }

    @Override
    public void endRow(long line) {
      made.add("end " + line);
    }

    @Override
    public void reject(long line, String reason, byte[] raw, int from, int to) {
      made.add("reject " + line + " " + reason + " " + hex(raw, from, to));
    }

    @Override
    public boolean wantsExtraFields() {
      return false;
    }

    @Override
    public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {
      made.add("extra");
    }

    @Override
    public void restartRow() {
      made.add("restart");
    }

    private static String hex(byte[] bytes, int from, int to) {
      return HexFormat.of().formatHex(bytes, from, to);
    }
  }

  @Test
  void playGivesBackWhatWasWrittenToTheColumnsOfTheSameNames() throws IOException {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      Calls written = new Calls(FIELDS);
      byte[] encoded = encode(random, written);
      List<Column> others = new ArrayList<>(FIELDS);
      Collections.shuffle(others, random);
      String dropped = others.remove(0).name() + " = ";

      Calls played = new Calls(others);
      RowEncoder.play(new ByteArrayInputStream(encoded), FIELDS, played);
      assertThat(played.made())
          .as("seed %d", seed)
          .isEqualTo(written.made().stream().filter(call -> !call.startsWith(dropped)).toList());
    }
  }

  @Test
  void damageIsNoWorseThanAnIoFailureOrOtherRows() throws IOException {
    int failures = 0;
    for (int seed = 0; seed < 500; seed++) {
      Random random = new Random(seed);
      Calls written = new Calls(FIELDS);
      byte[] encoded = encode(random, written);
      byte[] damaged =
          seed % 2 == 0 ? Arrays.copyOf(encoded, random.nextInt(encoded.length)) : encoded;
      if (seed % 2 == 1) {
        damaged[random.nextInt(Math.min(12, encoded.length))] ^= (byte) (1 << random.nextInt(8));
      }
      Calls played = new Calls(FIELDS);
      try {
        RowEncoder.play(new ByteArrayInputStream(damaged), FIELDS, played);
        if (damaged.length < encoded.length) {
          assertThat(played.made().size()).as("seed %d", seed).isLessThan(written.made().size());
        }
      } catch (IOException e) {
        failures++;
      }
    }
    assertThat(failures).isPositive();
  }

  /** Encodes random rows, and tells {@code expected} of all that was not taken back. */
  private static byte[] encode(Random random, Calls expected) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    RowEncoder encoder = new RowEncoder(out);
    for (int row = random.nextInt(1, 6); row > 0; row--) {
      int kind = random.nextInt(4);
      for (int field :
          random.ints(0, FIELDS.size()).distinct().limit(random.nextInt(5)).toArray()) {
        byte[] value = padded(random);
        encoder.set(field, value, 1, value.length - 1);
        if (kind < 2) {
          expected.setText(field, value, 1, value.length - 1);
        }
      }
      long line = random.nextLong() >>> random.nextInt(64);
      byte[] raw = padded(random);
      if (kind == 3) {
        encoder.restart();
      }
      switch (kind) {
        case 1 -> {
          encoder.endRow(line, raw, 1, raw.length - 1);
          expected.endRow(line, raw, 1, raw.length - 1);
        }
        case 2 -> {
          encoder.reject(line, "är " + row, raw, 1, raw.length - 1);
          expected.reject(line, "är " + row, raw, 1, raw.length - 1);
        }
        default -> {
          encoder.endRow(line);
          expected.endRow(line);
        }
      }
    }
    encoder.close();
    return out.toByteArray();
  }

  /** Random bytes, with one more at each end that is not part of the value. */
  private static byte[] padded(Random random) {
    byte[] bytes = new byte[2 + LENGTHS[random.nextInt(LENGTHS.length)]];
    random.nextBytes(bytes);
    return bytes;
  }
}
