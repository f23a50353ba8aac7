package dev.txn.cli.rows;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Random rows go out in each format, come back in through its reader, and must be what they were.
 */
class RoundTripTest extends InFolder {
  private static final String COLUMNS =
      "columns: {id: bigint, b: boolean, i: integer, h: hugeint, d: double, m: 'decimal(30,7)', s:"
          + " varchar, dt: date, ts: timestamp, tz: timestamptz, j: json}";
  private static final List<String> PIECES =
      List.of(
          "a", " ", "\"", ",", ";", "\n", "\r", "\r\n", "\t", "\\", "é", "😀", "\0", "\uFEFF",
          "null", "0", "#", "'");

  private final Random random = new Random(5);

  @ParameterizedTest
  @CsvSource({
    "jsonl,tail,900B",
    "jsonl,files,1MiB",
    "csv,tail,700B",
    "csv,tail,9KiB",
    "csv,files,1B",
    "parquet,files,1B",
    "parquet,files,1MiB"
  })
  void randomRowsSurviveAtAnyBatchSize(String format, String coordinator, String batchSize)
      throws IOException {
    List<ObjectNode> rows = LongStream.range(0, 240).mapToObj(this::randomRow).toList();
    for (int file = 0; file < 3; file++) {
      write(
          "in/" + file,
          rows.subList(80 * file, 80 * file + 80).stream()
              .map(row -> Json.text(row) + "\n")
              .collect(joining()));
    }
    write(
        "there.yaml",
        IDS.replace("columns: {id: bigint}", COLUMNS)
            + "outputs: {o: {type: files, path: between, format: "
            + format
            + "}}");
    write(
        "back.yaml",
        "coordinator: {type: "
            + coordinator
            + ", path: between, settle: 0s, batch_size: "
            + batchSize
            + "}\nemitter: {type: "
            + format
            + ", "
            + COLUMNS
            + "}\n");

    txn("run", "there.yaml").exits(0);
    List<String> back = txn("run", "back.yaml").exits(0).out().lines().toList();

    assertThat(back).hasSameSizeAs(rows);
    for (int i = 0; i < rows.size(); i++) {
      JsonNode row = parse(back.get(i));
      for (Map.Entry<String, JsonNode> field : rows.get(i).properties()) {
        assertThat(meaning(field.getKey(), row.get(field.getKey())))
            .as("row %d, %s", i, field.getKey())
            .isEqualTo(meaning(field.getKey(), field.getValue()));
      }
    }
  }

  private ObjectNode randomRow(long id) {
    Instant time =
        Instant.ofEpochSecond(
            random.nextLong(-60_000_000_000L, 250_000_000_000L), random.nextInt(1_000_000) * 1000L);
    ObjectNode row =
        Json.object()
            .put("b", random.nextBoolean())
            .put("i", random.nextInt())
            .put("h", new BigInteger(120, random).negate())
            .put("d", Math.scalb(random.nextGaussian(), random.nextInt(-900, 900)))
            .put("m", new BigDecimal(new BigInteger(random.nextInt(95), random), 7))
            .put("s", text())
            .put("dt", LocalDate.ofInstant(time, ZoneOffset.UTC).toString())
            .put("ts", LocalDateTime.ofInstant(time, ZoneOffset.UTC).toString())
            .put("tz", time.toString());
    row.putObject("j").putArray("k").add(text()).add(random.nextLong());
    List.copyOf(row.propertyNames()).stream()
        .filter(name -> random.nextInt(6) == 0)
        .forEach(row::putNull);
    return row.put("id", id);
  }

  private String text() {
    return random
        .ints(random.nextInt(6), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(joining());
  }

  private static Object meaning(String column, JsonNode value) {
    return value.isNull()
        ? null
        : switch (column) {
          case "d" -> value.decimalValue().doubleValue();
          case "m" -> value.decimalValue().stripTrailingZeros();
          case "ts" -> LocalDateTime.parse(value.asString());
          case "tz" -> Instant.parse(value.asString());
          default -> value.toString();
        };
  }
}
