package dev.txn.engine.rows.values;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.txn.engine.pipeline.Notation;
import java.math.BigDecimal;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.text.NumberFormat;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the reading of marked numbers and of local times against the JDK's writing of them. */
class NotationAgreementTest {
  private final Random random = new Random(16);

  @ParameterizedTest
  @ValueSource(strings = {"en-US", "de-DE", "fr-FR", "de-CH", "sv-SE", "pt-BR", "nl-NL"})
  void everyAmountThatTheJdkFormatsIsReadBack(String tag) throws BadValueException {
    DecimalFormat format =
        (DecimalFormat) NumberFormat.getCurrencyInstance(Locale.forLanguageTag(tag));
    DecimalFormatSymbols symbols = format.getDecimalFormatSymbols();
    NumberMarks marks =
        new NumberMarks(
            new Notation(
                null,
                new Notation.DecimalMark(symbols.getMonetaryDecimalSeparator()),
                Notation.ThousandsMark.parse(
                    String.valueOf(symbols.getMonetaryGroupingSeparator())),
                symbols.getCurrencySymbol(),
                null,
                null,
                null));
    for (int i = 0; i < 2000; i++) {
      BigDecimal amount = BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), 2);
      assertThat(new BigDecimal(marks.toPlain(format.format(amount))))
          .as(format.format(amount))
          .isEqualTo(amount);
    }
  }

  @Test
  void aMarkThatIsMovedIsRefused() {
    NumberMarks marks =
        new NumberMarks(
            new Notation(null, null, new Notation.ThousandsMark(','), null, null, null, null));
    for (int i = 0; i < 2000; i++) {
      String digits = Integer.toString(random.nextInt(10, 1_000_000));
      int at = random.nextInt(digits.length() + 1);
      if (at == 0 || digits.length() - at != 3) {
        String wrong = digits.substring(0, at) + "," + digits.substring(at);
        assertThatThrownBy(() -> marks.toPlain(wrong), wrong).isInstanceOf(BadValueException.class);
      }
    }
  }

  @Test
  void aLocalTimeGivesTheInstantThatWasWritten() throws BadValueException {
    List<String> zones = ZoneId.getAvailableZoneIds().stream().sorted().toList();
    for (int i = 0; i < 5000; i++) {
      ZoneId zone = ZoneId.of(zones.get(random.nextInt(zones.size())));
      Instant start = Instant.ofEpochSecond(random.nextInt());
      ZoneOffsetTransition change = zone.getRules().nextTransition(start);
      ZonedDateTime time =
          (change == null ? start : change.getInstant())
              .plusSeconds(random.nextInt(-7200, 7200))
              .atZone(zone);
      byte[] text = time.toLocalDateTime().toString().getBytes(UTF_8);
      Notation.Ambiguous which =
          time.equals(time.withEarlierOffsetAtOverlap())
              ? Notation.Ambiguous.EARLIER
              : Notation.Ambiguous.LATER;
      IsoTimeParser parser =
          new IsoTimeParser(
              new TimeRules(new Notation(null, null, null, null, zone, which, null), null));
      assertThat(parser.toTimestamp(text, 0, text.length, true))
          .as(time.toString())
          .isEqualTo(time.toEpochSecond() * 1_000_000);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "2027-01-01T00:10:00Z, --12-31T23:59:00, 2026",
    "2027-06-01T00:00:00Z, --12-31T23:59:00, 2026",
    "2026-12-31T20:00:00Z, --01-01T05:00:00, 2027",
    "2026-12-30T20:00:00Z, --01-01T05:00:00, 2026",
    "2027-01-01T00:00:00Z, --02-29T12:00:00, 2024"
  })
  void aTimeWithoutAYearTakesTheLatestThatIsNotAfterTheClock(
      Instant clock, String written, String year) throws BadValueException {
    byte[] text = written.getBytes(UTF_8);
    assertThat(
            new IsoTimeParser(new TimeRules(Notation.PLAIN, clock)).withYear(text, 0, text.length))
        .asString(UTF_8)
        .isEqualTo(year + written.substring(1));
  }
}
