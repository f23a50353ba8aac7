package dev.txn.cli.rows;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random values of every type are read as DuckDB reads their literals, and stay so through each
 * format and {@code state}.
 */
class TypeRoundTripTest extends InFolder {
  private static final int ROWS = 60;
  private static final List<ColumnType> TYPES = types();

  private final List<String> literals = new ArrayList<>();

  @BeforeEach
  void writeRandomRecords() throws IOException {
    RandomTypedValues values = new RandomTypedValues(17);
    StringBuilder records = new StringBuilder();
    for (int id = 0; id < ROWS; id++) {
      StringJoiner literal = new StringJoiner(", ", "(" + id + ", ", ")");
      records.append("{\"id\":").append(id);
      for (int i = 0; i < TYPES.size(); i++) {
        RandomTypedValues.Value value = values.next(TYPES.get(i));
        records.append(",\"c").append(i).append("\":").append(value.json());
        literal.add(value.sql());
      }
      records.append("}\n");
      literals.add(literal.toString());
    }
    write("in/a", records.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"jsonl", "csv", "parquet"})
  void valuesSurviveAFile(String format) throws IOException {
    write(
        "there.yaml",
        reading("in", "jsonl")
            + "outputs: {o: {type: files, path: between, format: "
            + format
            + "}}");
    txn("run", "there.yaml").exits(0);
    pipeline(
        reading("between", format) + "outputs: {o: {type: files, path: out, format: parquet}}");
    run();
    assertHoldsTheValues(parquetFiles());
    txn("verify").exits(0);
  }

  @Test
  void valuesSurviveStateAndKeptInput() throws IOException {
    pipeline(reading("in", "jsonl") + "outputs: {o: {type: state, key: [id]}}");
    run();
    assertHoldsTheValues("batch(1)");
    // A state output shows nested values as JSON, so compare what txn prints of the two.
    assertThat(query("from o order by id")).isEqualTo(query("from batch(1) order by id"));
  }

  @Test
  void everyTypeCanBeAKeyOfDedupe() throws IOException {
    String all =
        IntStream.range(0, TYPES.size()).mapToObj(i -> "c" + i).collect(joining(", ", "[", "]"));
    pipeline(
        reading("in", "jsonl")
            + "dedupe: {key: "
            + all
            + "}\noutputs: {o: {type: files, path: out, format: parquet}}");
    run();
    write("in/b", Files.readString(folder.resolve("in/a")));
    run();
    assertHoldsTheValues(parquetFiles());
  }

  @Test
  void theNewScalarsAreKeysOfState() throws IOException {
    List<String> key =
        IntStream.range(0, TYPES.size())
            .filter(
                i ->
                    TYPES.get(i).kind() == ColumnType.Kind.NATIVE
                        && TYPES.get(i).members().isEmpty())
            .mapToObj(i -> "c" + i)
            .toList();
    String rows =
        "select "
            + String.join(", ", key)
            + ", 1 as n from batch where columns("
            + key.stream().map(name -> "'" + name + "'").toList()
            + ") is not null";
    pipeline(
        reading("in", "jsonl")
            + "outputs: {o: {type: state, key: "
            + key
            + ", merge: {n: sum}, sql: \""
            + rows
            + "\"}}");
    write("in/b", Files.readString(folder.resolve("in/a")));
    run();
    assertThat(query("from o order by all"))
        .isNotEmpty()
        .isEqualTo(
            query(rows.replace("1 as n from batch", "2 as n from batch(1)") + " order by all"));
  }

  private String parquetFiles() {
    return "read_parquet('" + folder + "/out/*.parquet')";
  }

  private void assertHoldsTheValues(String table) {
    String columns =
        IntStream.range(0, TYPES.size()).mapToObj(i -> "c" + i).collect(joining(", ", "id, ", ""));
    String differences =
        IntStream.range(0, TYPES.size())
            .mapToObj(
                i ->
                    "if(got.c%1$d::varchar is distinct from want.c%1$d::varchar, concat('c%1$d ', got.c%1$d::varchar, ' is not ', want.c%1$d::varchar), '')"
                        .formatted(i))
            .collect(joining(", ", "concat(", ")"));
    assertThat(
            query(
                "select 'ok' || "
                    + differences
                    + " from "
                    + table
                    + " got full join (values "
                    + String.join(", ", literals)
                    + ") want("
                    + columns
                    + ") using (id)"))
        .hasSize(ROWS)
        .containsOnly("ok");
  }

  private static String reading(String path, String format) {
    StringBuilder yaml =
        new StringBuilder(
            "coordinator: {type: files, path: '%s/*', settle: 0s, batch_files: 1}\nemitter:\n  type: %s\n  columns:\n    id: integer\n"
                .formatted(path, format));
    for (int i = 0; i < TYPES.size(); i++) {
      boolean needsFormat =
          !format.equals("parquet")
              && TYPES.get(i).scalars().stream().anyMatch(type -> type.dataType() == DataType.BLOB);
      yaml.append(
          "    c%d: {type: '%s'%s}\n"
              .formatted(i, TYPES.get(i), needsFormat ? ", format: escaped" : ""));
    }
    return yaml.toString();
  }

  private static List<ColumnType> types() {
    List<String> scalars =
        new ArrayList<>(
            List.of(
                "decimal(4,0)",
                "decimal(9,2)",
                "decimal(18,3)",
                "decimal(18,18)",
                "decimal(38,10)"));
    DataType.declarableScalars().stream()
        .filter(type -> type != DataType.DECIMAL)
        .map(DataType::name)
        .forEach(scalars::add);
    String struct =
        IntStream.range(0, scalars.size())
            .mapToObj(i -> "\"F " + i + "\" " + scalars.get(i))
            .collect(joining(", ", "struct(", ")"));
    Stream<String> nested =
        Stream.of(
            struct + "[]",
            "varchar[][]",
            "map(varchar, struct(a blob[], b map(uuid, time)))",
            "map(timestamptz, map(decimal(9,2), map(blob, float)))");
    return Stream.concat(scalars.stream(), nested).map(ColumnType::parse).toList();
  }
}
