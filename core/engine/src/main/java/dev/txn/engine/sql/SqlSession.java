package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.Column;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.rows.BadRecordHandler;
import dev.txn.engine.rows.ChunkQueue;
import dev.txn.engine.rows.LookupRows;
import dev.txn.engine.sql.duckdb.BatchTableFunction;
import dev.txn.engine.sql.duckdb.SqlConnection;
import dev.txn.engine.sql.duckdb.SqlText;
import dev.txn.engine.sql.duckdb.SqlType;
import dev.txn.engine.sql.duckdb.ValueToTextSql;
import dev.txn.engine.sql.files.ParquetFile;
import dev.txn.engine.sql.files.ResultWriter;
import dev.txn.engine.sql.files.WrittenResult;
import dev.txn.engine.support.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Runs a pipeline's SQL on one worker's connection. The batch, the steps, the checks and the
 * outputs are temporary views, created once. An attempt only sets the transaction's values, and
 * runs the checks and the COPY statements.
 *
 * <p>A session in which {@link #run} has failed must be closed.
 */
public final class SqlSession implements AutoCloseable {
  private static final int MAX_SHOWN_CHECK_ROWS = 3;
  private static final int MAX_SHOWN_ROW_LENGTH = 300;

  private final SqlConnection database;
  private final Transform transform;
  private final BatchTableFunction function;
  private final long id;
  private final List<Problem> problems = new ArrayList<>();
  private final List<String> checks = new ArrayList<>();
  private final List<ResultWriter> resultWriters = new ArrayList<>();
  private final @Nullable DuplicateFilter duplicateFilter;

  /**
   * The result of an attempt's SQL: each output's files, and the number of records that {@code
   * dedupe} dropped.
   */
  public record Results(List<WrittenResult> outputs, long duplicates) {}

  /** The SQL of one attempt, ready to run. */
  public static final class Job {
    private final BatchScanAnalysis scanAnalysis = new BatchScanAnalysis();
    private final Path folder;

    private Job(Path folder) {
      this.folder = folder;
    }

    /** The columns that chunks must hold. */
    public BitSet columnsRead() {
      return scanAnalysis.columns();
    }
  }

  SqlSession(
      SqlConnection database,
      Transform transform,
      List<LookupRows> lookups,
      BatchTableFunction function,
      long id)
      throws SQLException {
    this.duplicateFilter =
        transform.dedupe() == null
            ? null
            : new DuplicateFilter(transform.dedupe(), transform.batchColumns());
    this.database = database;
    this.transform = transform;
    this.function = function;
    this.id = id;
    // DuckDB reads this setting as a list with commas, so it cannot name a folder that has one.
    if (!transform.folder().toString().contains(",")) {
      database.execute("set file_search_path = " + SqlText.literal(transform.folder().toString()));
    }
    lookups.forEach(lookup -> LookupTables.create(lookup, database, function, id));
    database.execute(
        TransactionFunctions.define(transform.range())
            + (transform.parquet()
                ? ParquetFile.createEmptyBatchSql(transform)
                : batchOverChunks()));
    bindQueries();
  }

  public Transform transform() {
    return transform;
  }

  /** Makes these files the batch, and returns the number of its rows. */
  public long load(List<ParquetFile> files, BadRecordHandler badRecords) {
    execute("the batch", ParquetFile.createEmptyBatchSql(transform));
    return files.stream()
        .mapToLong(file -> file.appendToBatch(transform, database, badRecords))
        .sum();
  }

  List<List<ResultColumn>> resultColumns() {
    return resultWriters.stream().map(ResultWriter::resultColumns).toList();
  }

  List<Problem> problems() {
    return problems;
  }

  /**
   * Sets the transaction's values, and finds out what its SQL will read. Results go to {@code
   * folder}.
   */
  public Job plan(long txid, Instant time, JsonNode metadata, Path folder) {
    Job job = new Job(folder);
    if (duplicateFilter != null) {
      duplicateFilter.columnsRead().forEach(job.scanAnalysis.columns()::set);
    }
    execute(
        "the transaction's values",
        TransactionFunctions.set(txid, time, transform.range(), metadata));
    // Query plans cannot be reused between attempts: "where txid() = 1" scans the batch only in
    // transaction 1.
    for (int i = 0; i < checks.size(); i++) {
      job.scanAnalysis.add(
          query(transform.checks().get(i), "explain (format json) " + checks.get(i)).get(0).get(1));
    }
    for (int i = 0; i < resultWriters.size(); i++) {
      job.scanAnalysis.add(
          query(
                  transform.results().get(i).query(),
                  "explain (format json) " + resultWriters.get(i).statementThatReads(folder))
              .get(0)
              .get(1));
    }
    return job;
  }

  /** Runs the checks, and then writes each output's rows, with {@code chunks} as the batch. */
  public Results run(Job job, ChunkQueue chunks, DuplicateFilter.KeyChecker judge, Secrets secrets)
      throws IOException {
    function.offer(id, chunks);
    boolean keepsBatch =
        !transform.parquet() && (duplicateFilter != null || !job.scanAnalysis.canStream());
    try {
      if (keepsBatch) {
        materializeBatch(job.columnsRead());
      }
      long dropped =
          duplicateFilter == null ? 0 : dropDuplicates(duplicateFilter, job.folder, judge);
      for (int i = 0; i < checks.size(); i++) {
        failIfCheckReturnedRows(
            transform.checks().get(i), query(transform.checks().get(i), checks.get(i)), secrets);
      }
      List<WrittenResult> written = new ArrayList<>();
      for (ResultWriter copy : resultWriters) {
        written.add(copy.write(database, job.folder));
      }
      if (keepsBatch) {
        execute("the batch", rowsFrom(chunks()) + "drop table txn_kept");
      }
      return new Results(written, dropped);
    } finally {
      function.withdraw(id);
    }
  }

  /** Makes {@link #run} fail soon. Any thread may call it, after aborting the chunk queue. */
  public void cancel() {
    database.cancel();
  }

  @Override
  public void close() {
    function.unregister(id);
    database.close();
  }

  private long dropDuplicates(DuplicateFilter filter, Path folder, DuplicateFilter.KeyChecker judge)
      throws IOException {
    List<Column> columns = transform.batchColumns();
    try {
      return transform.parquet()
          ? filter.deleteDuplicates(
              database, "batch", i -> SqlText.name(columns.get(i).name()), folder, judge)
          : filter.deleteDuplicates(
              database,
              "txn_kept",
              i -> BatchTableFunction.typed(i, columns.get(i).type()),
              folder,
              judge);
    } catch (SQLException e) {
      throw SqlText.failure("dedupe", e);
    }
  }

  /**
   * Copies the chunks into a temporary table, which the queries then read. Unread columns are typed
   * NULLs.
   */
  private void materializeBatch(BitSet read) {
    StringJoiner kept = new StringJoiner(", ");
    for (int i = 0; i < transform.batchColumns().size(); i++) {
      String name = BatchTableFunction.columnName(i);
      kept.add(read.get(i) ? name : "cast_to_type(null, " + name + ") as " + name);
    }
    execute(
        "the batch",
        "create temp table txn_kept as select "
            + kept
            + " from "
            + chunks()
            + ";"
            + rowsFrom("txn_kept"));
  }

  private String batchOverChunks() {
    List<Column> columns = transform.batchColumns();
    function.register(id, columns);
    return rowsFrom(chunks())
        + "create temp view batch as select "
        + BatchTableFunction.typed(columns)
        + " from txn_rows";
  }

  private boolean mentionsCollation() {
    return transform.queries().stream()
        .anyMatch(query -> query.sql().toLowerCase(Locale.ROOT).contains("collate"));
  }

  private void bindQueries() throws SQLException {
    Optional.ofNullable(duplicateFilter).flatMap(DuplicateFilter::problem).ifPresent(problems::add);
    for (Query step : transform.steps()) {
      bind(step, SqlText.name(step.name()));
    }
    for (Query check : transform.checks()) {
      String view = "txn_check_" + checks.size();
      checks.add(
          "select "
              + ValueToTextSql.jsonObject(bind(check, view))
              + " from "
              + view
              + " limit "
              + (MAX_SHOWN_CHECK_ROWS + 1));
    }
    for (Transform.Result result : transform.results()) {
      String view = "txn_output_" + resultWriters.size();
      List<SqlType.Field> columns = bind(result.query(), view);
      Keying keying = result.layout().keying();
      if (keying != null && !columns.isEmpty()) {
        KeyMergeSql merge = new KeyMergeSql(keying, result.query(), columns, result.encoding());
        Optional<Problem> problem = merge.problem();
        if (problem.isEmpty() && mentionsCollation()) {
          problem = merge.collationProblem(view, database);
        }
        problem.ifPresent(problems::add);
        if (problem.isEmpty()) {
          columns = bind(result.query(), merge.mergeQuery(view), view + "_merged");
          view += "_merged";
        }
      }
      ResultWriter writer = new ResultWriter(resultWriters.size(), view, columns, result);
      writer.problem().ifPresent(problems::add);
      resultWriters.add(writer);
    }
  }

  /**
   * Creates a view of a query and returns its columns. If that fails, records the problem and
   * returns none.
   */
  private List<SqlType.Field> bind(Query query, String view) {
    return bind(query, query.sql(), view);
  }

  private List<SqlType.Field> bind(Query query, String sql, String view) {
    try {
      database.execute("create temp view " + view + " as " + SqlText.asSubquery(sql));
      return database.describe(view);
    } catch (SQLException e) {
      String message = SqlText.messageOf(e);
      if (!followsFromBrokenStep(query, message)) {
        problems.add(new Problem(query.place(), query + ": " + message, hint(message)));
      }
      return List.of();
    }
  }

  private boolean followsFromBrokenStep(Query query, String message) {
    return !problems.isEmpty()
        && transform.steps().stream()
            .takeWhile(step -> !step.equals(query))
            .anyMatch(
                step ->
                    Pattern.compile(
                            "Table with name \"?" + Pattern.quote(step.name()) + "\"? does not",
                            Pattern.CASE_INSENSITIVE)
                        .matcher(message)
                        .find());
  }

  private String hint(String message) {
    if (message.contains("txn_from") || message.contains("txn_to")) {
      return "txn_from() and txn_to() exist only where the coordinator gives ranges";
    } else if (message.startsWith("Parser Error")) {
      return "write one query in DuckDB's SQL, such as: select * from batch";
    }
    return "a query reads the lookups, the steps above it, and \"batch\", which has the columns "
        + transform.batchColumns().stream().map(Column::name).collect(joining(", "));
  }

  private static void failIfCheckReturnedRows(
      Query check, List<List<String>> rows, Secrets secrets) {
    if (!rows.isEmpty()) {
      String shown =
          rows.stream()
              .limit(MAX_SHOWN_CHECK_ROWS)
              .map(row -> secrets.excerpt(row.get(0), MAX_SHOWN_ROW_LENGTH))
              .collect(joining(" "));
      throw new TxnException(
          ErrorCode.CHECK_FAILED,
          check + " returned " + shown + (rows.size() > MAX_SHOWN_CHECK_ROWS ? " and more" : ""),
          "correct the input, or the check, and run the same command again");
    }
  }

  private String chunks() {
    return BatchTableFunction.call(id);
  }

  private static String rowsFrom(String relation) {
    return "create or replace temp view txn_rows as from " + relation + ";";
  }

  private void execute(Object subject, String sql) {
    try {
      database.execute(sql);
    } catch (SQLException e) {
      throw SqlText.failure(subject.toString(), e);
    }
  }

  private List<List<String>> query(Query subject, String sql) {
    try {
      return database.query(sql);
    } catch (SQLException e) {
      throw SqlText.failure(subject.toString(), e);
    }
  }
}
