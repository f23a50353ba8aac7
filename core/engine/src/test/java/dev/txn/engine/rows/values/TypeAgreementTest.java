package dev.txn.engine.rows.values;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Holds the parsers of floats, short decimals, bytes and distant times against the JDK. */
class TypeAgreementTest {
  private static final int ROUNDS = 20_000;

  private final Random random = new Random(3);

  @Test
  void aShortDecimalIsWhatBigDecimalReadsOrElseBad() {
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
      int precision = random.nextInt(1, 19);
      ColumnType type =
          new ColumnType(ColumnType.Kind.DECIMAL, precision, random.nextInt(precision + 1));
      String text =
          textOf("-+", random.nextInt(2))
              + textOf("0123456789990000..e-", random.nextInt(random.nextInt(1, 24)));
      Long expected;
      try {
        BigDecimal value = new BigDecimal(text).stripTrailingZeros();
        boolean fits =
            value.signum() == 0
                || (value.scale() <= type.scale()
                    && (long) value.precision() - value.scale() <= precision - type.scale());
        expected = fits ? Long.valueOf(value.movePointRight(type.scale()).longValueExact()) : null;
      } catch (NumberFormatException e) {
        expected = null;
      }
      Long found;
      try {
        found = NumberParser.toUnscaled(text.getBytes(UTF_8), 0, text.length(), type);
        accepted++;
      } catch (BadValueException e) {
        found = null;
      }
      assertThat(found).as("%s as %s", text, type).isEqualTo(expected);
    }
    assertThat(accepted).isGreaterThan(ROUNDS / 10);
  }

  @Test
  void everyFloatReadsBackAlsoFromItsDouble() throws BadValueException {
    for (int round = 0; round < ROUNDS; round++) {
      float value = Float.intBitsToFloat(random.nextInt());
      for (String text : List.of(Float.toString(value), Double.toString(value))) {
        assertThat(Float.valueOf(NumberParser.toFloat(text.getBytes(UTF_8), 0, text.length())))
            .as(text)
            .isEqualTo(Float.valueOf(value));
      }
    }
  }

  @Test
  void bytesWithoutAFormatAreNeverReadAsOtherBytes() {
    for (int round = 0; round < ROUNDS; round++) {
      byte[] bytes = textOf("\0\u0001af09\\x", random.nextInt(5)).getBytes(UTF_8);
      String hex = HexFormat.of().formatHex(bytes);
      StringBuilder escaped = new StringBuilder();
      for (byte each : bytes) {
        escaped.append(
            each < ' ' || each == '\\' ? "\\x%02X".formatted(each) : Character.toString(each));
      }
      for (String text : List.of("\\x" + hex, escaped.toString())) {
        try {
          assertThat(BlobSpelling.readUndeclared(text.getBytes(UTF_8), 0, text.length()))
              .asString(UTF_8)
              .as(text)
              .isEqualTo(hex);
        } catch (BadValueException e) {
          assertThat(text).matches("\\\\x(\\p{XDigit}{2}){2,}");
        }
      }
    }
  }

  @Test
  void distantTimesAreWhatJavaTimePrints() {
    DateTimeFormatter postgres =
        DateTimeFormatter.ofPattern("-MM-dd HH:mm:ss.SSSSSSxxxxx", Locale.ROOT);
    for (int round = 0; round < ROUNDS; round++) {
      long micros =
          random.nextLong(
              -210_000_000_000_000_000L, random.nextBoolean() ? 0 : 9_000_000_000_000_000_000L);
      OffsetDateTime time =
          Instant.ofEpochSecond(
                  Math.floorDiv(micros, 1_000_000), Math.floorMod(micros, 1_000_000) * 1000L)
              .atOffset(ZoneOffset.ofTotalSeconds(random.nextInt(-50_000, 50_000)));
      String text =
          "%04d%s%s"
              .formatted(
                  time.get(ChronoField.YEAR_OF_ERA),
                  postgres.format(time),
                  time.getYear() < 1 ? " BC" : "");
      assertThat(DistantTimeParser.read(text, DataType.TIMESTAMPTZ)).as(text).hasValue(micros);
      assertThat(DistantTimeParser.read(text, DataType.TIMESTAMP)).as(text).isEmpty();
    }
  }

  private String textOf(String letters, int length) {
    return random
        .ints(length, 0, letters.length())
        .mapToObj(at -> letters.substring(at, at + 1))
        .collect(joining());
  }
}
