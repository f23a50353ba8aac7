package dev.txn.engine.sql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.Column;
import dev.txn.api.sql.SqlText;
import dev.txn.api.sql.SqlType;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.RemovalRules;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.duckdb.SqlConnection;
import dev.txn.engine.sql.duckdb.ValueToTextSql;
import dev.txn.engine.sql.files.ResultWriter;
import dev.txn.engine.sql.files.WrittenResult;
import dev.txn.engine.sql.state.LookupColumnFinder;
import dev.txn.engine.sql.state.StateLookupTable;
import dev.txn.engine.sql.state.StateReader;
import dev.txn.engine.support.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Binds a pipeline's steps, checks and output queries as temporary views over {@code batch}, and
 * runs them. A query that does not bind is recorded as a problem, so that one pass reports them
 * all.
 */
final class BoundQueries {
  private static final int MAX_SHOWN_CHECK_ROWS = 3;
  private static final int MAX_SHOWN_ROW_LENGTH = 300;
  private final SqlConnection database;
  private final Transform transform;
  private final List<Problem> problems = new ArrayList<>();
  private final List<String> checks = new ArrayList<>();
  private final List<ResultWriter> resultWriters = new ArrayList<>();
  private final Map<Query, StateLookupTable> stateLookups = new HashMap<>();

  /** The queries that count an output's updates and deletes, by the output's index. */
  private final Map<Integer, String> changeCounts = new HashMap<>();

  private final OrderedQueries ordered;
  private boolean hasUntypedLookup;

  /**
   * With {@code hasInput}, the session has {@code txn_input}. Otherwise it has views of streams.
   */
  BoundQueries(SqlConnection database, Transform transform, boolean hasInput) throws SQLException {
    this.database = database;
    this.transform = transform;
    this.ordered = new OrderedQueries(database, transform);
    Query streamSql = transform.streamSql();
    if (streamSql != null) {
      String overInput = "with batch as not materialized (from txn_input) from ";
      ordered.keepOrder(streamSql, overInput, "batch");
      if (bind(streamSql, overInput + SqlText.asSubquery(ordered.sqlOf(streamSql)), "batch")
          .isEmpty()) {
        return;
      }
    } else if (hasInput) {
      database.execute("create temp view batch as from txn_input");
    }
    bindSteps();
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
      bindOutput(result);
    }
  }

  List<List<ResultColumn>> resultColumns() {
    return resultWriters.stream().map(ResultWriter::resultColumns).toList();
  }

  List<Problem> problems() {
    return problems;
  }

  /**
   * Adds the query plan of each check and each output to {@code scans}. Plans cannot be reused
   * between attempts: "where txid() = 1" scans the batch only in transaction 1.
   */
  void explainTo(BatchScanAnalysis scans, Path folder) {
    for (int i = 0; i < checks.size(); i++) {
      scans.add(explain(transform.checks().get(i), checks.get(i)));
    }
    for (int i = 0; i < resultWriters.size(); i++) {
      scans.add(
          explain(
              transform.results().get(i).query(), resultWriters.get(i).statementThatReads(folder)));
    }
    changeCounts.forEach((i, sql) -> scans.add(explain(transform.results().get(i).query(), sql)));
  }

  /** Looks up the state, runs the checks, and then writes each output's rows to {@code folder}. */
  List<WrittenResult> run(Path folder, StateReader state, Secrets secrets) throws IOException {
    for (Query step : stateLookups.isEmpty() ? List.<Query>of() : transform.steps()) {
      StateLookupTable lookup = stateLookups.get(step);
      if (lookup != null) {
        lookup.fill(folder, state);
      } else if (isShared(step)) {
        computeOnce(step);
      }
    }
    for (int i = 0; i < checks.size(); i++) {
      Query check = transform.checks().get(i);
      failIfCheckReturnedRows(check, query(check, checks.get(i)), secrets);
    }
    return resultWriters.stream().map(writer -> writer.write(database, folder)).toList();
  }

  boolean countsChanges() {
    return !changeCounts.isEmpty();
  }

  /** Adds the number of updates and deletes to the results for which they are counted. */
  List<WrittenResult> withChanges(List<WrittenResult> written) {
    List<WrittenResult> counted = new ArrayList<>(written);
    changeCounts.forEach(
        (i, sql) -> {
          String count = query(transform.results().get(i).query(), sql).get(0).get(0);
          counted.set(i, written.get(i).withChanges(Long.parseLong(count)));
        });
    return counted;
  }

  private void bindSteps() throws SQLException {
    LookupColumnFinder finder = new LookupColumnFinder(transform.steps(), database);
    problems.addAll(finder.problems());
    for (Query step : transform.steps()) {
      if (step.state() == null) {
        if (transform.results().stream().anyMatch(result -> result.layout().keying() != null)) {
          ordered.keepOrder(step, "from ", step.name());
        }
        bind(step, SqlText.name(step.name()));
        continue;
      }
      String keysView = "txn_keys_" + stateLookups.size();
      List<SqlType.Field> keys = bind(step, keysView);
      StateLookupTable table =
          new StateLookupTable(step, finder.columnsOf(step), keysView, database);
      if (!keys.isEmpty()) {
        table.problemWith(keys).ifPresent(problems::add);
      }
      stateLookups.put(step, table);
      hasUntypedLookup = !finder.isTyped();
    }
  }

  private boolean isShared(Query step) {
    return transform.queries().stream()
            .filter(query -> !query.equals(step) && query.seemsToRead(step.name()))
            .count()
        > 1;
  }

  /**
   * The next transaction waits for this SQL, and the batch does not stream anyway, so a copy costs
   * less than a second run.
   */
  private void computeOnce(Query step) {
    String table = "txn_step_" + transform.steps().indexOf(step);
    try {
      database.execute(
          "create or replace temp table "
              + table
              + " as from "
              + SqlText.asSubquery(ordered.sqlOf(step))
              + "; create or replace temp view "
              + SqlText.name(step.name())
              + " as from "
              + table);
    } catch (SQLException e) {
      throw SqlText.failure(step.toString(), e);
    }
  }

  private boolean mentionsCollation() {
    return transform.queries().stream()
        .anyMatch(query -> query.sql().toLowerCase(Locale.ROOT).contains("collate"));
  }

  private void bindOutput(Transform.Result result) throws SQLException {
    String view = "txn_output_" + resultWriters.size();
    Keying keying = result.layout().keying();
    List<SqlType.Field> columns = bindRows(result, view);
    result.removal().problemFor(result.query(), keying != null).ifPresent(problems::add);
    if (keying != null && !columns.isEmpty()) {
      KeyMergeSql merge =
          new KeyMergeSql(keying, result.query(), columns, result.encoding(), result.removal());
      KeyMergeCheck check = new KeyMergeCheck(merge);
      Optional<Problem> problem = check.columnProblem();
      if (problem.isEmpty() && mentionsCollation()) {
        problem = check.collationProblem(view, database);
      }
      if (problem.isEmpty()) {
        problem = check.missedDeleteProblem(transform, database);
      }
      problem.ifPresent(problems::add);
      merge.countQuery(view).ifPresent(sql -> changeCounts.put(resultWriters.size(), sql));
      if (problem.isEmpty()
          && !(result.repeatedKeys() == Transform.RepeatedKeys.IMPOSSIBLE && merge.onlyMerges())) {
        RowOrder order = merge.dependsOnOrder() ? bindInOrder(result, view) : RowOrder.KEPT;
        columns =
            bind(
                requireNonNullElse(result.removal().deleteWhen(), result.query()),
                merge.mergeQuery(
                    view, order, result.repeatedKeys() == Transform.RepeatedKeys.REFUSED),
                view + "_merged");
        view += "_merged";
      }
    }
    ResultWriter writer = new ResultWriter(resultWriters.size(), view, columns, result);
    writer.problem().ifPresent(problems::add);
    resultWriters.add(writer);
  }

  private List<SqlType.Field> bindRows(Transform.Result result, String view) {
    String sql = ordered.sqlOf(result.query());
    return bind(
        result.query(),
        result.layout().keying() != null && result.removal().changes() == RemovalRules.Changes.ANY
            ? withoutTruncate(sql, result.removal().ignoresTruncate())
            : sql,
        view);
  }

  /** Only an output's columns tell whether it needs the order, so its view is made again. */
  private RowOrder bindInOrder(Transform.Result result, String view) throws SQLException {
    RowOrder order = ordered.keepOrder(result.query(), "from ", view);
    if (!ordered.sqlOf(result.query()).equals(result.query().sql())) {
      database.execute("drop view " + view);
      bindRows(result, view);
    }
    return order;
  }

  /**
   * The query over the changes after the last truncate, or with {@code keepsEarlier} over all that
   * are no truncate. They are cut off before any SQL sees them, since a {@code where} may drop the
   * truncate's own row.
   */
  String withoutTruncate(String query, boolean keepsEarlier) {
    if (transform.columns().stream().noneMatch(column -> column.name().equals("_op"))) {
      return query;
    }
    String batch =
        "with batch as not materialized (select * exclude (txn$place) from (select *, row_number()"
            + " over () as txn$place from txn_input)"
            + KeyMergeSql.truncateFilter(keepsEarlier)
            + " order by txn$place) from ";
    Query streamSql = transform.streamSql();
    return (streamSql == null
            ? batch
            : "with batch as not materialized ("
                + batch
                + SqlText.asSubquery(ordered.sqlOf(streamSql))
                + ") from ")
        + SqlText.asSubquery(query);
  }

  /**
   * Creates a view of a query and returns its columns. If that fails, records the problem and
   * returns none.
   */
  private List<SqlType.Field> bind(Query query, String view) {
    return bind(query, ordered.sqlOf(query), view);
  }

  private List<SqlType.Field> bind(Query query, String sql, String view) {
    try {
      database.execute("create temp view " + view + " as " + SqlText.asSubquery(sql));
      return database.describe(view);
    } catch (SQLException e) {
      String message = SqlText.messageOf(e);
      if (!followsFromBrokenStep(query, message)) {
        problems.add(new Problem(query.place(), query + ": " + message, hint(query, message)));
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

  private String hint(Query query, String message) {
    if (query.role().contains("delete_when")) {
      return "write a condition over the columns that the output's \"sql\" gives, such as: op ="
          + " 'delete'";
    } else if (message.contains("txn_from") || message.contains("txn_to")) {
      return "txn_from() and txn_to() exist only where the coordinator gives ranges";
    } else if (message.startsWith("Parser Error")) {
      return "write one query in DuckDB's SQL, such as: select * from batch";
    } else if (hasUntypedLookup && message.matches("(?is).*(type|cast|struct).*")) {
      return "if this concerns a column of a state lookup, set its type there, as in \"columns:"
          + " {last_seen: timestamptz}\"";
    } else if (transform.columns().isEmpty()) {
      return "a query reads the lookups, the steps above it, and each stream as stream.NAME";
    } else if (transform.streamSql() != null && !query.equals(transform.streamSql())) {
      return "\"batch\" has the columns that the stream's own \"sql\" gives";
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

  private String explain(Query subject, String sql) {
    return query(subject, "explain (format json) " + sql).get(0).get(1);
  }

  private List<List<String>> query(Query subject, String sql) {
    try {
      return database.query(sql);
    } catch (SQLException e) {
      throw SqlText.failure(subject.toString(), e);
    }
  }
}
