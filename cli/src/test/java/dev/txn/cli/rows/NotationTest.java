package dev.txn.cli.rows;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Values that are not written in the plain form: markers of NULL, amounts of money, and times. */
class NotationTest extends InFolder {

  @Test
  void nullMarkersOfOneColumnLeaveTheOthersAlone() throws IOException {
    reads("csv", "columns: {n: {type: int, nulls: [NA, N/A, '\\N']}, code: text}");
    write("in/a", "n,code\n1,DE\nNA,NA\n N/A ,x\n\"\\N\",\\N\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"n\":1,\"code\":\"DE\"}",
            "{\"n\":null,\"code\":\"NA\"}",
            "{\"n\":null,\"code\":\"x\"}",
            "{\"n\":null,\"code\":\"\\\\N\"}");
  }

  @Test
  void aColumnCanOptOutOfTheEmittersMarkers() throws IOException {
    reads("csv", "nulls: [NA], extra_columns: add, columns: {code: {type: varchar, nulls: []}}");
    write("in/a", "code,n\nNA,NA\nDE,7\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly("{\"code\":\"NA\",\"n\":null}", "{\"code\":\"DE\",\"n\":7}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          type: 'decimal(12,2)', thousands: ',', currency: $   | $1,234.50       | 1234.50
          type: 'decimal(12,2)', thousands: ',', currency: $   | (12.00)         | -12.00
          type: 'decimal(12,2)', thousands: ',', currency: $   | ($1,000)        | -1000.00
          type: 'decimal(12,2)', thousands: ',', currency: $   | $ (0.5)         | -0.50
          type: 'decimal(12,2)', thousands: ',', currency: $   | -$3             | -3.00
          type: 'numeric(12,2)', thousands: ., currency: €     | 1.234,50 €      | 1234.50
          type: 'decimal(12,2)', thousands: ., currency: EUR   | EUR 1.234,5-    | -1234.50
          type: double, thousands: ' ', decimal: ','           | 1\u202F234,5    | 1234.5
          type: bigint, thousands: "'"                         | 1’234'567       | 1234567
          type: bigint, thousands: ','                         | 12,34,567       | 1234567
          type: timestamptz, format: epoch_ms                  | 1700000000123   | "2023-11-14T22:13:20.123Z"
          type: timestamptz, format: epoch_s                   | -0.5            | "1969-12-31T23:59:59.5Z"
          type: datetime, format: epoch_us                     | 1700000000000001 | "2023-11-14T22:13:20.000001"
          type: timestamptz, format: epoch_ns, round: down     | -1              | "1969-12-31T23:59:59.999999Z"
          type: timestamptz, round: down                       | 2024-03-01T10:00:00.123456789Z | "2024-03-01T10:00:00.123456Z"
          type: timestamptz, zone: Europe/Berlin               | 2024-03-01 10:00:00 | "2024-03-01T09:00:00Z"
          type: timestamptz, zone: Europe/Berlin               | 2024-07-01 10:00:00+05:00 | "2024-07-01T05:00:00Z"
          type: timestamptz, zone: Asia/Tokyo, format: '%d.%m.%Y %H:%M' | 01.03.2024 08:00 | "2024-02-29T23:00:00Z"
          type: timestamptz, zone: Europe/Berlin, ambiguous: earlier | 2024-10-27 02:30:00 | "2024-10-27T00:30:00Z"
          type: timestamptz, zone: Europe/Berlin, ambiguous: later   | 2024-10-27 02:30:00 | "2024-10-27T01:30:00Z"
          type: timestamptz, zone: Europe/Berlin, ambiguous: earlier | 2024-03-31 02:30:00 | "2024-03-31T00:30:00Z"
          type: timestamptz, zone: Europe/Berlin, ambiguous: later   | 2024-03-31 02:30:00 | "2024-03-31T01:30:00Z"
          type: date                                           | 2024-03-01 00:00:00 | "2024-03-01"
          type: bool                                           | yes             | true
          """)
  void aValueIsReadAsItsSettingsSay(String column, String written, String expected)
      throws IOException {
    readsOneValue(column, written);
    run();
    assertThat(linesIn("out")).containsExactly("{\"v\":" + expected + "}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          type: int                                   | N/A          | list it under "nulls"
          type: 'decimal(9,2)'                        | $1,234.50    | set "currency"
          type: 'decimal(9,2)'                        | 1,234.50     | set thousands: ","
          type: 'decimal(9,2)', thousands: ','        | 12,34.50     | grouped by ","
          type: 'decimal(9,2)', thousands: ','        | 0,123        | grouped by ","
          type: 'decimal(9,2)', thousands: .          | 1.5          | grouped by "."
          type: 'decimal(9,2)', thousands: ','        | (12.00)      | only if "currency" is set
          type: 'decimal(9,2)', currency: $           | €5           | is not a number
          type: 'decimal(9,2)', currency: $           | 1$5          | is not a number
          type: 'decimal(9,2)', currency: $           | (-5)         | is not a number
          type: 'decimal(9,2)', decimal: ','          | 1.5          | "decimal" is a comma
          type: timestamptz                           | 1700000000123 | epoch_ms
          type: timestamptz                           | 2024-03-01 10:00:00 | set "zone"
          type: timestamptz                           | 2024-03-01T10:00:00.123456789Z | round: down
          type: timestamptz, format: epoch_ns         | 1700000000000000001 | round: down
          type: timestamptz, format: epoch_s          | 1700000000123 | check the unit
          type: timestamptz, format: epoch_s          | 1e-999999999 | check the unit
          type: timestamptz, zone: Europe/Berlin      | 2024-03-31 02:30:00 | skipped by a clock change
          type: timestamptz, zone: Europe/Berlin      | 2024-10-27 02:30:00 | set "ambiguous"
          type: date                                  | 2024-03-01 00:00:01 | is not a date
          """)
  void aValueThatCannotBeExactNamesTheSettingThatItNeeds(
      String column, String written, String message) throws IOException {
    readsOneValue(column, written);
    txn("run").exits(1).says(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          type: varchar, thousands: ','               | only for numbers
          type: timestamp, zone: UTC                  | only for the type timestamptz
          type: timestamptz, ambiguous: later         | has a "zone"
          type: date, format: epoch_s                 | only for the types timestamptz and timestamp
          type: double, thousands: ., decimal: .      | the same mark
          type: double, currency: '-'                 | part of a number
          """)
  void aSettingThatCannotWorkIsAWrongPipeline(String column, String message) throws IOException {
    readsOneValue(column, "1");
    txn("run").exits(2).says(message);
  }

  @Test
  void theEmittersSettingsApplyToGuessedColumns() throws IOException {
    reads("csv", "thousands: ., currency: €, zone: Europe/Berlin, nulls: ['-']");
    write("in/a", "price;at;version\n1.234,50 €;2024-03-01 10:00:00;1.5\n-;-;2.5\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"price\":1234.50,\"at\":\"2024-03-01T09:00:00Z\",\"version\":\"1.5\"}",
            "{\"price\":null,\"at\":null,\"version\":\"2.5\"}");
  }

  @Test
  void aDateWithoutAYearIsNeverLaterThanTomorrow() throws IOException {
    LocalDate today = LocalDate.now(ZoneOffset.UTC);
    DateTimeFormatter monthAndDay = DateTimeFormatter.ofPattern("MMM ppd", Locale.ENGLISH);
    List<LocalDate> days = List.of(today, today.minusDays(30), today.minusDays(355));
    reads("csv", "header: false, columns: {day: {type: date, format: '%b %e'}}");
    write("in/a", days.stream().map(day -> monthAndDay.format(day) + "\n").collect(joining()));
    run();
    assertThat(linesIn("out"))
        .isEqualTo(days.stream().map(day -> "{\"day\":\"" + day + "\"}").toList());
  }

  @Test
  void headersThatDifferByCaseOrSeparatorsGiveTheSameColumns() throws IOException {
    reads("csv", "");
    write("in/a.csv", "Order ID,Amount\n1,5\n");
    write("in/b.csv", "order_id,amount\n2,6\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly("{\"Order ID\":1,\"Amount\":5}", "{\"Order ID\":2,\"Amount\":6}");
  }

  @Test
  void twoSuchNamesInOneHeaderStayTwoColumns() throws IOException {
    reads("csv", "");
    write("in/a.csv", "user_id\n1\n");
    write("in/b.csv", "user_id,UserId\n2,3\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly("{\"user_id\":1,\"UserId\":null}", "{\"user_id\":2,\"UserId\":3}");
  }

  private void readsOneValue(String column, String written) throws IOException {
    reads("csv", "delimiter: '|', columns: {v: {" + column + "}}");
    write("in/a", "v\n" + written + "\n");
  }

  private void reads(String format, String settings) throws IOException {
    pipeline(
        "coordinator: {type: files, path: in, settle: 0s}\nemitter: {type: %s, %s}\n"
                .formatted(format, settings)
            + TO_OUT);
  }
}
