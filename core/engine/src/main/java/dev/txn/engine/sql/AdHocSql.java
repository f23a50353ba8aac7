package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * Runs one query of the user's over files of rows, and writes its result as exactly as an output's.
 */
public final class AdHocSql implements AutoCloseable {
  private final Database database;

  AdHocSql(Database database) {
    this.database = database;
  }

  /** Makes a view of JSON Lines whose columns have these SQL types. */
  public void addTable(String name, Path file, List<Map.Entry<String, String>> columns) {
    run(
        "create view "
            + Sql.name(name)
            + " as from read_json("
            + Sql.exactPath(file)
            + ", format = 'newline_delimited', hive_partitioning = false, maximum_object_size = "
            + Math.min(Math.max(file.toFile().length() + 1, 1 << 20), 1 << 30)
            + ", columns = "
            + columns.stream()
                .map(column -> Sql.literal(column.getKey()) + ": " + Sql.literal(column.getValue()))
                .collect(joining(", ", "{", "})")));
  }

  /** Makes {@code batch(N)} give the rows of a Parquet file. */
  public void addBatches(Map<Long, Path> files) {
    run(
        "create macro batch(txn_wanted) as table "
            + files.entrySet().stream()
                .map(
                    each ->
                        "select * from read_parquet("
                            + Sql.exactPath(each.getValue())
                            + ", hive_partitioning = false) where txn_wanted = "
                            + each.getKey())
                .collect(joining(" union all by name ")));
  }

  /** Writes the query's result to {@code file}. */
  public void write(String query, Encoding encoding, Path file) {
    try {
      database.execute("create view txn_result as (" + query.replaceFirst(";\\s*+$", "") + "\n)");
      database.execute(
          new CopyStatement(database.describe("txn_result"), encoding, FileLayout.PLAIN)
              .of("txn_result", file));
    } catch (SQLException e) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          Sql.explain(e),
          "write one query over transactions, rejects or batch(N), with N as a plain number",
          e);
    }
  }

  @Override
  public void close() {
    database.close();
  }

  private void run(String sql) {
    try {
      database.execute(sql);
    } catch (SQLException e) {
      throw Sql.failure("cannot prepare the query", e);
    }
  }
}
