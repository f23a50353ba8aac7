package dev.txn.cli.rows;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The digest of a Parquet output ignores how the file is laid out, and notices every other change.
 */
class ParquetDigestTest extends InFolder {
  private static final String ROWS =
      "from (values (1, 0.0::double, 0::decimal(38,2), 'a', ['x']), (2, 1.5, 7, null, [])) t(id,"
          + " real, wide, text, list)";

  @BeforeEach
  void commitTwoRows() throws IOException {
    pipeline(
        IDS
            + "outputs:\n  out:\n    type: files\n    path: out\n    format: parquet\n    sql: "
            + ROWS
            + "\n");
    ids("in/1.jsonl", 1);
    run();
  }

  @Test
  void anotherOrderOrCompressionIsNoDifference() throws Exception {
    rewriteAs(ROWS + " order by id desc");

    txn("verify").exits(0);
    txn("replay", "--txid", "1", "--dry-run").exits(0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "replace (3 - id as id)",
        "replace (if(real = 0, '-0.0'::double, real) as real)",
        "replace (if(wide = 0, -0.01, wide)::decimal(38,2) as wide)",
        "replace (coalesce(text, '') as text)",
        "replace (nullif(list, []) as list)",
        "rename (text as words)"
      })
  void anyOtherValueIsADifference(String change) throws Exception {
    rewriteAs("select * " + change + " " + ROWS);

    txn("verify").exits(3).says("as many rows as were delivered, but other values");
    txn("replay", "--txid", "1", "--dry-run").exits(3);
  }

  private void rewriteAs(String query) throws Exception {
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:")) {
      Db.execute(
          duckDb,
          "copy ("
              + query
              + ") to '"
              + filesIn("out").get(0)
              + "' (format parquet, compression zstd)");
    }
  }
}
