package dev.txn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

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
}
