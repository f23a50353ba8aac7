package dev.txn.cli.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.assertj.core.api.SoftAssertions;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each type that users can declare reads exactly the values that it holds, and refuses the others.
 */
class DeclaredTypesTest extends InFolder {
  private static final String BAD = "! ";

  /** A column's declaration, a JSON value, and what DuckDB prints for it or why it is bad. */
  private static final String CASES =
      """
      smallint | -32768 | -32768
      smallint | 32768 | ! is out of range
      smallint | 1.5 | ! is not a whole number
      float | 0.1 | 0.1
      float | 3.4028235e38 | 3.4028235e+38
      float | "-Infinity" | -inf
      float | 16777217 | ! more digits than a float holds
      float | 0.123456789 | ! more digits than a float holds
      float | 1e39 | ! is out of range
      float | 1e-46 | ! is out of range
      uuid | "{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}" | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
      uuid | "a0eebc999c0b4ef8bb6d6bb9bd380a11" | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
      uuid | "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1" | ! is not a UUID
      uuid | "a0eebc999-c0b-4ef8-bb6d-6bb9bd380a11" | ! is not a UUID
      time | "24:00:00" | 24:00:00
      time | "04:05" | 04:05:00
      time | "23:59:59.999999000" | 23:59:59.999999
      time | "24:00:01" | ! is not a time of day
      time | "10:00:00+02" | ! with no offset
      time | "10:00:00.0000001" | ! finer than a microsecond
      time, round: down | "10:00:00.0000019" | 10:00:00.000001
      time, format: "%I:%M %p" | "1:05 PM" | 13:05:00
      timestamp_ns | "1969-12-31T23:59:59.999999999" | 1969-12-31 23:59:59.999999999
      timestamp_ns | "2262-04-11T23:47:16.854775806" | 2262-04-11 23:47:16.854775806
      timestamp_ns | "2262-04-11T23:47:16.854775807" | ! is outside
      timestamp_ns | "1677-09-21T23:59:59" | ! is outside
      timestamp_ns | "2026-01-31T00:00:00.0000000001" | ! finer than a nanosecond
      timestamp_ns | "2026-01-31T00:00:00Z" | ! has an offset
      timestamp_ns, format: epoch_ns | -1 | 1969-12-31 23:59:59.999999999
      timestamp_ns, format: epoch_s | 1.0000000001 | ! finer than a nanosecond
      timestamp_ns, format: "%d.%m.%Y %T.%f" | "31.01.2026 01:02:03.123456789" | 2026-01-31 01:02:03.123456789
      blob | "a\\\\x00\\\\xFF" | a\\x00\\xFF
      blob | "\\\\xff" | \\xFF
      blob | "\\\\x00ff" | ! set "format" to hex or escaped
      blob | "é" | ! is not ASCII
      blob | "a\\\\b" | ! is not ASCII
      blob, format: hex | "\\\\x00ff" | \\x00\\xFF
      blob, format: hex | "0FF" | ! is not hex
      blob, format: escaped | "\\\\x00ff" | \\x00ff
      blob, format: base64 | "AP8=" | \\x00\\xFF
      blob, format: base64 | "AP9" | ! in the middle of a byte
      decimal(18,18) | -0.999999999999999999 | -.999999999999999999
      decimal(18,2) | 9999999999999999.99 | 9999999999999999.99
      decimal(4,2) | 100 | ! is out of range
      decimal(4,2) | 1.005 | ! more than 2 digits
      varchar[] | ["NULL", null, " a ", 1.10, {"b": 1}] | ['NULL', NULL, ' a ', 1.10, '{"b": 1}']
      varchar[] | "a" | ! is not JSON
      varchar[] | {} | ! is not a JSON array
      varchar[] | ["\\ud800"] | ! half of a surrogate pair
      bigint[][] | [[], null, [9223372036854775807]] | [[], NULL, [9223372036854775807]]
      bigint[][] | [[1], [2, 2.5]] | ! has a member at /1/1 that is not a whole number
      decimal(38,9)[] | [12345678901234567890.123456789] | [12345678901234567890.123456789]
      json[] | [{"a": 0.10000000000000000001}, "x"] | [{"a": 0.10000000000000000001}, "x"]
      blob[], format: base64 | ["AP8", ""] | ['\\\\x00\\\\xFF', '']
      timestamptz[], zone: Europe/Berlin | ["2026-01-31 10:00"] | ['2026-01-31 09:00:00+00']
      struct(select boolean, B date) | {"B": "2026-01-31"} | {'select': NULL, 'B': 2026-01-31}
      struct(a integer) | {"a": 1, "b": null} | ! at /b that the struct has no field for
      struct(a integer) | "{\\"a\\": 1, \\"a\\": 1}" | ! is given twice
      struct(a integer)[] | [null, {}] | [NULL, {'a': NULL}]
      map(integer, uuid[]) | {"2": [], "1": null} | {2=[], 1=NULL}
      map(integer, boolean) | {"1": true, "1.0": false} | ! repeats a key
      map(double, boolean) | {"0": true, "-0": false} | ! repeats a key
      map(varchar, boolean) | {"a": true, "A": false} | {a=true, A=false}
      """;

  @Test
  void aValueIsExactOrABadRecord() throws IOException {
    List<String[]> cases = CASES.lines().map(line -> line.split(" \\| ", 3)).toList();
    StringBuilder columns = new StringBuilder();
    StringBuilder records = new StringBuilder();
    StringJoiner value = new StringJoiner(", ", "coalesce(", ")");
    for (int i = 0; i < cases.size(); i++) {
      String[] declaration = cases.get(i)[0].split("(?=, (format|round|zone):)", 2);
      columns.append(
          "    c%d: {type: '%s'%s}\n"
              .formatted(i, declaration[0], declaration.length > 1 ? declaration[1] : ""));
      records.append("{\"n\": %d, \"c%d\": %s}\n".formatted(i, i, cases.get(i)[1]));
      value.add("c" + i + "::varchar");
    }
    write("in/a", records.toString());
    pipeline(
        """
        coordinator: {type: files, path: "in/*", settle: 0s}
        on_bad_record: reject
        max_rejects: 100%%
        outputs: {out: {type: stdout, sql: 'select n, %s as v from batch'}}
        emitter:
          type: jsonl
          columns:
            n: integer
        %s\
        """
            .formatted(value, columns));
    Map<Integer, String> results = new HashMap<>();
    run()
        .out()
        .lines()
        .map(InFolder::parse)
        .forEach(row -> results.put(row.get("n").asInt(), row.get("v").asString()));
    txn("query", "select line, reason from rejects", "--json")
        .exits(0)
        .out()
        .lines()
        .map(InFolder::parse)
        .forEach(
            row -> results.put(row.get("line").asInt() - 1, BAD + row.get("reason").asString()));
    SoftAssertions softly = new SoftAssertions();
    for (int i = 0; i < cases.size(); i++) {
      String expected = cases.get(i)[2];
      var result = softly.assertThat(results.get(i)).as(String.join(" ", cases.get(i)));
      if (expected.startsWith(BAD)) {
        result.startsWith(BAD).contains(expected.substring(BAD.length()));
      } else {
        result.isEqualTo(expected);
      }
    }
    softly.assertAll();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{type: 'uuid[]', format: hex}|is only for the type blob",
        "{type: blob, format: '%Y-%m-%d'}|is only for the types date",
        "{type: blob, format: [hex, base64]}|only one format",
        "{type: time, format: '%F %T'}|which a time would drop",
        "{type: 'date[]', zone: UTC}|only for the type timestamptz",
        "{type: 'map(json, int)'}|neither json nor nested"
      })
  void aDeclarationThatCannotWorkIsRefused(String declaration, String reason) throws IOException {
    pipeline(IDS.replace("id: bigint", "id: " + declaration) + TO_OUT);
    txn("check").exits(2).says(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "type: logfmt|t=24:00 b=\"\" l=\"[0.5, null]\"",
        "type: lines, pattern: '(?<t>.*);(?<b>.*);(?<l>.*)'|24:00;;[0.5, null]",
        "type: csv, header: false|24:00,\"\",\"[0.5, null]\""
      })
  void everyFormatOfTextGivesTheseTypes(String format, String line) throws IOException {
    write("in/a", line + "\n");
    pipeline(
        IDS.replace("type: jsonl", format).replace("id: bigint", "t: time, b: blob, l: 'float[]'"));
    assertThat(run().out()).isEqualTo("{\"t\":\"24:00:00\",\"b\":\"\",\"l\":[0.5,null]}\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "[1.50::decimal(4,2)]|decimal(9,1)[]|[1.5]",
        "[1.55::decimal(4,2)]|decimal(9,1)[]|",
        "{a: 1, b: 2}|struct(a bigint)|",
        "[timestamp '2026-01-31']|timestamptz[]|",
        "0.1::double|float|",
        "'{\"Ab\":[1]}'|struct(Ab smallint[])|{\"Ab\":[1]}",
        "'[1.5]'|smallint[]|"
      })
  void aParquetValueConvertsExactlyOrIsBad(String value, String type, @Nullable String expected)
      throws IOException {
    ids("in/a", 1);
    write(
        "there.yaml",
        IDS
            + "outputs:\n"
            + "  o:\n"
            + "    type: files\n"
            + "    path: between\n"
            + "    format: parquet\n"
            + "    sql: |\n"
            + "      select "
            + value
            + " as v from batch\n");
    txn("run", "there.yaml").exits(0);
    pipeline(
        "coordinator: {type: files, path: between, settle: 0s}\n"
            + "emitter: {type: parquet, columns: {v: '"
            + type
            + "'}}");
    if (expected == null) {
      txn("run").exits(1).says("does not convert exactly");
    } else {
      assertThat(run().out()).isEqualTo("{\"v\":" + expected + "}\n");
    }
  }

  @Test
  void bytesAreNoFormulaInASpreadsheet() throws IOException {
    write("in/a", "{\"b\": \"=1+1\"}\n");
    pipeline(
        IDS.replace("id: bigint", "b: blob")
            + "outputs: {out: {type: files, path: out, format: csv, spreadsheet_safe: true}}");
    run();
    assertThat(linesIn("out")).containsExactly("b", "'=1+1");
  }
}
