package dev.txn.cli.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ValuesTest extends InFolder {
  private static final String COLUMNS =
      "{b: boolean, i: integer, l: bigint, h: hugeint, d: double, m: 'decimal(19,9)', f:"
          + " 'decimal(2,2)', s: varchar, dt: date, ts: timestamp, tz: timestamptz, j: json}";
  private static final String ROWS =
      """
      {"b":true,"i":-2147483648,"l":9007199254740993,"h":18446744073709551616,"d":0.1,"m":1234567890.123456789,"f":-0.50,"s":"08123",\
      "dt":"0001-01-01","ts":"2026-03-08T02:30:00","tz":"1969-12-31T23:59:59.000001Z","j":{"n":1234567890.1234567890123}}
      {"b":false,"i":0,"l":-9223372036854775808,"h":-1,"d":"NaN","m":0.000000000,"f":0.05,"s":"a,\\"b\\"\\r\\n\\u0001\\u0000é\\\\",\
      "dt":"9999-12-31","ts":"2026-01-01T00:00:00.12","tz":"2026-01-01T00:00:00Z","j":"text"}
      {"b":null,"i":null,"l":null,"h":null,"d":"-Infinity","m":null,"f":null,"s":"","dt":null,"ts":null,"tz":null,"j":null}
      {"b":null,"i":null,"l":null,"h":null,"d":null,"m":null,"f":null,"s":null,"dt":null,"ts":null,"tz":null,"j":[]}
      """;

  @Test
  void everyTypeSurvivesEveryFormat() throws IOException {
    write("in/a", ROWS);
    pipeline(
        IDS.replace("{id: bigint}", COLUMNS)
            + TO_OUT
            + "  csv: {type: files, path: csv, format: csv}\n"
            + "  pq: {type: files, path: pq, format: parquet}\n");
    write(
        "csv.yaml",
        IDS.replace("{id: bigint}", COLUMNS)
            .replace("name: p", "name: c")
            .replace("in/*", "csv/*")
            .replace("jsonl", "csv"));
    write(
        "pq.yaml",
        IDS.replace("{id: bigint}", COLUMNS).replace("name: p", "name: q")
            + "outputs: {o: {type: stdout, sql: \"from 'pq/*.parquet'\"}}");

    run();

    assertThat(Files.readString(filesIn("out").get(0))).isEqualTo(ROWS);
    assertThat(txn("run", "csv.yaml").exits(0).out()).isEqualTo(ROWS);
    assertThat(txn("run", "pq.yaml").exits(0).out()).isEqualTo(ROWS);
  }

  @Test
  void nestedResultsAreExactToo() throws IOException {
    ids("in/a", Long.MAX_VALUE, Long.MAX_VALUE);
    pipeline(
        IDS
            + """
            steps:
              s: >
                select {'sum': sum(id), 'a "b': [1.50, null]} as s, map {'k': timestamp '2026-01-02 03:04:05'} as m,
                []::int[] as e, [{'x': 'nan'::double}] as l, interval 1 day as i, time '01:02' as t from batch
            outputs:
              o: {type: stdout, sql: from s}
              pq: {type: files, path: pq, format: parquet, sql: from s}
              csv: {type: files, path: csv, format: csv, sql: select s from s}
            """);
    String expected =
        """
        {"s":{"sum":18446744073709551614,"a \\"b":[1.50,null]},"m":{"k":"2026-01-02T03:04:05"},"e":[],"l":[{"x":"NaN"}],"i":"1 day","t":"01:02:00"}
        """;
    write(
        "pq.yaml",
        IDS.replace("name: p", "name: q")
            + "outputs: {o: {type: stdout, sql: \"from 'pq/*.parquet'\"}}");

    assertThat(run().out()).isEqualTo(expected);
    assertThat(txn("run", "pq.yaml").exits(0).out()).isEqualTo(expected);
    assertThat(linesIn("csv").get(1)).contains("18446744073709551614");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "bigint|1.5|not a whole number",
        "bigint|true|not a number",
        "integer|2147483648|out of range",
        "bigint|1e999999999|out of range",
        "decimal(4,2)|1.234|more than 2 digits",
        "decimal(4,2)|100|out of range",
        "double|9007199254740993|more digits than a double",
        "date|\"01/02/2026\"|not a date",
        "date|\"2026-02-30\"|does not exist",
        "timestamp|\"2026-01-01T00:00:00+02:00\"|has an offset",
        "timestamptz|\"2026-01-01T00:00:00\"|has no offset",
        "timestamp|\"2026-01-01T00:00:00.0000001\"|finer than",
        "boolean|2|not true or false",
        "timestamptz|\"0001-01-01T00:00:00+05:00\"|outside the years"
      })
  void aValueThatDoesNotFitIsRejectedEvenIfNoSqlReadsIt(String type, String value, String reason)
      throws IOException {
    write("in/a", "{\"id\":28.0}\n{\"id\":2,\"v\":" + value + "}\n{\"id\":3}\n");
    pipeline(
        IDS.replace("id: bigint", "id: bigint, v: '" + type + "'")
            + "on_bad_record: reject\n"
            + "outputs: {out: {type: files, path: out, sql: select id from batch}}");

    run();

    JsonNode reject = txn("inspect", "--txid", "1", "--json").json().at("/rejects/0");
    assertThat(idsIn("out")).containsExactly(28L, 3L);
    assertThat(reject.get("reason").asString())
        .contains("column \"v\"", value.replace("\"", ""), reason);
    assertThat(reject.get("line").asInt()).isEqualTo(2);
    assertThat(reject.get("raw").asString()).isEqualTo("{\"id\":2,\"v\":" + value + "}");
  }

  @Test
  void aRejectKeepsBytesThatAreNotText() throws IOException {
    write("in/a", "{\"x\":\"\u00ff\"}\n".getBytes(ISO_8859_1));
    pipeline(IDS + "on_bad_record: reject\n");

    run();

    assertThat(
            Base64.getDecoder()
                .decode(
                    txn("inspect", "--txid", "1", "--json")
                        .json()
                        .at("/rejects/0/raw_base64")
                        .asString()))
        .isEqualTo("{\"x\":\"\u00ff\"}".getBytes(ISO_8859_1));
  }
}
