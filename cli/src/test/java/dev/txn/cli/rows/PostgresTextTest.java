package dev.txn.cli.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.settings.ByteSize;
import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.rows.Chunk;
import dev.txn.engine.rows.ChunkQueue;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.rows.DecodeOptions;
import dev.txn.engine.rows.FieldObserver;
import dev.txn.engine.sql.duckdb.BatchTableFunction;
import dev.txn.engine.sql.duckdb.DuckDbInstance;
import dev.txn.engine.support.Secrets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * The text that PostgreSQL prints for a value reaches DuckDB as that value through {@code
 * setTyped}, or is a bad record.
 */
class PostgresTextTest extends InFolder {
  /** A type, a value in PostgreSQL, and what DuckDB prints for it. */
  private static final String CASES =
      """
      boolean | false | false
      float | 'NaN'::float4 | nan
      float | 0.1::float4 | 0.1
      decimal(9,2) | 'NaN'::numeric | bad
      blob | '\\x00ff'::bytea | \\x00\\xFF
      blob | ''::bytea |\s
      blob | 'ab'::text | bad
      time | '24:00:00'::time | 24:00:00
      time | '10:00+02'::timetz | bad
      date | '-infinity'::date | -infinity
      date | '0044-03-15 BC'::date | 0044-03-15 (BC)
      date | '5874897-12-31'::date | 5874897-12-31
      timestamp | 'infinity'::timestamp | infinity
      timestamp | '294246-12-31 23:59:59.999999'::timestamp | 294246-12-31 23:59:59.999999
      timestamp | '294276-12-31'::timestamp | bad
      timestamp_ns | '-infinity'::timestamp | -infinity
      timestamp_ns | '10000-01-01'::timestamp | bad
      timestamptz | '2026-01-31 10:00:00.5+00'::timestamptz | 2026-01-31 10:00:00.5+00
      timestamptz | '1800-01-01 00:00+00'::timestamptz | 1800-01-01 00:00:00+00
      timestamptz | '4713-01-01 12:00+00 BC'::timestamptz | 4713-01-01 (BC) 12:00:00+00
      timestamptz[] | to_json('{infinity,"2026-01-31 10:00+00"}'::timestamptz[]) | [infinity, '2026-01-31 10:00:00+00']
      blob[] | to_json(array['\\x6162'::bytea, null]) | [ab, NULL]
      """;

  @Test
  void eachValueIsExactOrBad() throws SQLException {
    DuckDbInstance duckDb = DuckDbInstance.acquire(new ByteSize(256 << 20), null);
    try (Connection postgres = Db.create(Db.Kind.POSTGRES, folder).connect()) {
      // Before 1893 this zone's offset has seconds.
      Db.execute(postgres, "set timezone = 'Europe/Berlin'");
      for (String line : CASES.lines().toList()) {
        String[] parts = line.split(" \\| ", -1);
        String text = firstValue(postgres, "select " + parts[1]);
        assertThat(read(ColumnType.parse(parts[0]), text, duckDb))
            .as("%s as %s", text, parts[0])
            .isEqualTo(parts[2]);
      }
    } finally {
      duckDb.close();
    }
  }

  private static String read(ColumnType type, String text, DuckDbInstance duckDb)
      throws SQLException {
    List<Column> columns = List.of(new Column("v", type));
    ColumnRules rules = new ColumnRules(columns, ColumnRules.Extra.IGNORE);
    List<Chunk> chunks = new ArrayList<>();
    ChunkWriter writer =
        new ChunkWriter(
            columns,
            columns,
            new DecodeOptions(rules, 1000, new Secrets(), null),
            new FieldObserver(columns, rules),
            BitSet.valueOf(new long[] {1}),
            chunks::add,
            (source, line, reason, raw) -> {});
    writer.setTyped(0, text.getBytes(UTF_8), 0, text.length());
    writer.endRow(1);
    writer.flush();
    if (chunks.isEmpty()) {
      return "bad";
    }
    long session = duckDb.sessions().incrementAndGet();
    duckDb.function().register(session, columns);
    duckDb.function().offer(session, ChunkQueue.of(chunks));
    return firstValue(
        duckDb.root(),
        "select ("
            + BatchTableFunction.typed(0, type)
            + ")::varchar from "
            + BatchTableFunction.call(session));
  }

  private static String firstValue(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      assertThat(rows.next()).isTrue();
      return rows.getString(1);
    }
  }
}
