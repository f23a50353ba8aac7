package dev.txn.engine.rows.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.DataType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The formats in which a time is a number of units since 1970 in UTC. */
public enum EpochUnit {
  EPOCH_S(6),
  EPOCH_MS(3),
  EPOCH_US(0),
  EPOCH_NS(-3);

  /** The most digits of a count of microseconds that fits in a long. */
  private static final int MAX_DIGITS = 18;

  private final int digitsToMicros;

  EpochUnit(int digitsToMicros) {
    this.digitsToMicros = digitsToMicros;
  }

  static Optional<EpochUnit> named(String format) {
    return Stream.of(values()).filter(unit -> unit.toString().equals(format)).findFirst();
  }

  /** Returns the time since 1970 in the unit of the type; empty if the text is not a number. */
  OptionalLong read(String text, DataType type, TimeRules rules) throws BadValueException {
    BigDecimal micros;
    try {
      byte[] bytes = text.getBytes(UTF_8);
      micros = NumberParser.parseExact(bytes, 0, bytes.length).scaleByPowerOfTen(digitsToMicros);
    } catch (BadValueException | ArithmeticException e) {
      return OptionalLong.empty();
    }
    long wholeDigits = (long) micros.precision() - micros.scale();
    if (wholeDigits > MAX_DIGITS || wholeDigits < -MAX_DIGITS) {
      throw new BadValueException("is out of range for " + this + "; check the unit");
    } else if (micros.scale() > (type.hasNanoseconds() ? 3 : 0) && micros.signum() != 0) {
      rules.requireRounding(type);
    }
    BigDecimal whole = micros.setScale(0, RoundingMode.FLOOR);
    return OptionalLong.of(
        type.hasNanoseconds()
            ? IsoTimeParser.nanosOf(
                whole.longValueExact(), micros.subtract(whole).movePointRight(3).intValue())
            : IsoTimeParser.requireYearInRange(whole.longValueExact()));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
