package dev.txn.cli.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetInputTest extends InFolder {
  private static final String PARQUET = IDS.replace("jsonl, columns: {id: bigint}", "parquet");

  private void parquet(String name, String query) throws Exception {
    Path file = write("scratch.parquet", "");
    try (java.sql.Connection duckdb = java.sql.DriverManager.getConnection("jdbc:duckdb:")) {
      duckdb.createStatement().execute("copy (" + query + ") to '" + file + "'");
    }
    write(name, Files.readAllBytes(file));
  }

  @Test
  void typesAreKeptAndAFolderNameAddsNoColumn() throws Exception {
    parquet(
        "in/day=5/x[1].parquet",
        "select 1::smallint id, [{'a b': 1.50}] l, map {'k': [1]} m, timestamp_ns '2026-01-01"
            + " 00:00:00.123456789' n");
    parquet("in/day=5/y.parquet", "select 2::bigint id");
    pipeline(
        PARQUET.replace("in/*", "in/**").replace("parquet", "parquet, origin: true")
            + "outputs: {o: {type: stdout, sql: 'select *, l[1].\"a b\" * 2 twice from batch'}}");

    assertThat(run().out())
        .isEqualTo(
            """
            {"id":1,"l":[{"a b":1.50}],"m":{"k":[1]},"n":"2026-01-01T00:00:00.123456789","_file":"in/day=5/x[1].parquet","_line":1,"twice":3.00}
            {"id":2,"l":null,"m":null,"n":null,"_file":"in/day=5/y.parquet","_line":1,"twice":null}
            """);
    txn("replay", "--txid", "2").exits(0);
  }

  @Test
  void aValueThatDoesNotConvertExactlyIsABadRecord() throws Exception {
    parquet("in/a", "from (values (1.0, '7'), (1.5, '8'), (3.0, '08')) t(id, n)");
    pipeline(
        PARQUET.replace("parquet", "parquet, columns: {id: bigint, n: integer}")
            + "on_bad_record: reject\n");

    assertThat(run().out()).isEqualTo("{\"id\":1,\"n\":7}\n");
    txn("inspect", "--txid", "1")
        .says(
            "in/a:2: column \"id\" (bigint): \"1.5\"",
            "in/a:3: column \"n\"",
            "{\"id\":3.0,\"n\":\"08\"}");
  }

  @Test
  void aStructThatGainsAFieldDoesNotLoseItSilently() throws Exception {
    parquet("in/a", "select {'x': 1} s");
    parquet("in/b", "select {'x': 1, 'y': 2} s");
    pipeline(PARQUET);

    txn("run").exits(1).says("in/b:1", "does not convert exactly");
  }

  @Test
  void aFileThatIsCutShortIsReadOnceItIsWhole() throws Exception {
    parquet("whole", "select range id from range(3)");
    byte[] whole = Files.readAllBytes(folder.resolve("whole"));
    write("in/a", Arrays.copyOf(whole, whole.length - 9));
    pipeline(PARQUET + TO_OUT);

    write("in/b", whole);
    txn("run").exits(3).says("in/a is cut short");
    assertThat(idsIn("out")).containsExactly(0L, 1L, 2L);
    write("in/a", whole);
    run();

    assertThat(idsIn("out")).containsExactly(0L, 1L, 2L, 0L, 1L, 2L);
  }

  /** A few files are a view, and many are copied into a table. */
  @ParameterizedTest
  @ValueSource(ints = {3, 70})
  void theFilesOfOneBatchKeepTheirOrder(int files) throws Exception {
    for (int i = 0; i < files; i++) {
      parquet(
          "in/" + (100 + i),
          "select range id from range(" + 3000 * i + ", " + 3000 * (i + 1) + ")");
    }
    pipeline(PARQUET.replace("batch_files: 1", "batch_files: 100") + TO_OUT);

    run().says("1 transaction committed");
    assertThat(idsIn("out")).isEqualTo(LongStream.range(0, 3000L * files).boxed().toList());
  }

  @Test
  void aFileWithADamagedPageIsNamed() throws Exception {
    parquet("whole", "select range id from range(3000)");
    byte[] bytes = Files.readAllBytes(folder.resolve("whole"));
    Arrays.fill(bytes, 4, 40, (byte) -1);
    write("in/a", bytes);
    pipeline(PARQUET + TO_OUT);

    txn("run").exits(1).says("in/a cannot be read as Parquet");
  }

  /** A file's bounds leave out NaN, and old writers took the bounds of text by signed bytes. */
  @ParameterizedTest
  @CsvSource({"nan,v > 5,NaN", "signed-bounds,v > 'b',éa"})
  void aFilterLosesNoRowThatLiesOutsideTheFilesBounds(String file, String condition, String value)
      throws Exception {
    copyIn(file);
    pipeline(PARQUET + "outputs: {o: {type: stdout, sql: from batch where " + condition + "}}\n");

    assertThat(run().out()).isEqualTo("{\"v\":\"" + value + "\"}\n");
  }

  /** pyarrow wrote these files, since DuckDB cannot write their types. */
  private void copyIn(String name) throws Exception {
    write(
        "in/" + name, Files.readAllBytes(Path.of("src/test/resources/parquet", name + ".parquet")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          int96-nanos         | 2023-11-14T22:13:20.123456789
          int96-nanos-in-list | ["2023-11-14T22:13:20.123456789"]
          int96-micros        | 9999-12-31T23:59:59.999999
          utc-nanos           | 2023-11-14 22:13:20.123456789+00
          """)
  void noTimeIsCut(String file, String value) throws Exception {
    copyIn(file);
    pipeline(PARQUET);
    assertThat(run().out()).contains(value);
  }

  @ParameterizedTest
  @CsvSource({
    "int96-nanos, timestamp, 2023-11-14T22:13:20.123456",
    "utc-nanos, timestamptz, 2023-11-14T22:13:20.123456Z"
  })
  void nanosecondsThatADeclaredTypeWouldCutMakeABadRecord(String file, String type, String kept)
      throws Exception {
    copyIn(file);
    pipeline(
        PARQUET.replace("parquet", "parquet, columns: {id: bigint, at: " + type + "}")
            + "on_bad_record: reject\n");
    assertThat(run().out()).isEqualTo("{\"id\":2,\"at\":\"" + kept + "\"}\n");
    assertThat(query("select raw from rejects").get(0)).contains("20.123456789");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wide-decimal", "wide-decimal-in-list"})
  void aDecimalOfMoreThan38DigitsIsRefusedUnlessItIsLeftOut(String file) throws Exception {
    copyIn(file);
    pipeline(PARQUET);
    txn("run").exits(1).says("in/" + file + ": \"amount", "decimal(50,3)");
    String withoutIt = PARQUET.replace("parquet", "parquet, columns: {id: bigint}");
    pipeline(withoutIt + "lookups: {l: {type: parquet, path: in/" + file + "}}\n");
    txn("run").exits(1).says("lookup \"l\"", "decimal(50,3)");
    pipeline(withoutIt);
    assertThat(run().out()).isEqualTo("{\"id\":1}\n");
  }
}
