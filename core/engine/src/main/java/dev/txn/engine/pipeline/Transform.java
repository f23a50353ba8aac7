package dev.txn.engine.pipeline;

import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.rows.Column;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes the SQL side of a pipeline: the batch's columns, dedupe, lookups, steps, checks and
 * output queries.
 *
 * @param columns the columns that the source fills; empty before they are guessed
 * @param origin whether {@code batch} also has {@code _file} and {@code _line}
 * @param parquet whether the batch comes as Parquet files, and not in chunks
 * @param range what the metadata gives for {@code txn_from()} and {@code txn_to()}
 * @param folder where relative paths in the SQL start
 */
public record Transform(
    List<Column> columns,
    boolean origin,
    boolean parquet,
    Range range,
    Path folder,
    @Nullable Dedupe dedupe,
    List<Lookup> lookups,
    List<Query> steps,
    List<Query> checks,
    List<Result> results) {
  /** The kind of range that a transaction covers, if any. */
  public enum Range {
    NONE,
    NUMBERS,
    TIMES
  }

  /** An output's query, and how its rows are staged. */
  public record Result(Query query, Encoding encoding, FileLayout layout) {}

  /** The columns of the table {@code batch}. */
  public List<Column> batchColumns() {
    return origin ? Stream.concat(columns.stream(), ColumnRules.ORIGIN.stream()).toList() : columns;
  }

  public Transform withColumns(List<Column> others) {
    return new Transform(
        others, origin, parquet, range, folder, dedupe, lookups, steps, checks, results);
  }

  /** A copy whose only result is the batch itself, as JSON Lines. */
  public Transform inputOnly() {
    return withOnlyQuery(Query.wholeBatch("input", FilePosition.START), Encoding.JSONL);
  }

  /** A copy with one query over the batch, in place of all lookups, steps, checks and outputs. */
  public Transform withOnlyQuery(Query query, Encoding encoding) {
    return new Transform(
        columns,
        origin,
        parquet,
        range,
        folder,
        dedupe,
        List.of(),
        List.of(),
        List.of(),
        List.of(new Result(query, encoding, FileLayout.PLAIN)));
  }

  /**
   * A copy that sees every good record, duplicates included, with {@code _file} and {@code _line}.
   */
  public Transform overEveryRecord() {
    return new Transform(
        columns, true, parquet, range, folder, null, lookups, steps, checks, results);
  }

  /** A copy without queries, so that an attempt only rejects records and drops duplicates. */
  public Transform dedupeOnly() {
    return new Transform(
        columns, origin, parquet, range, folder, dedupe, List.of(), List.of(), List.of(),
        List.of());
  }

  public Transform withoutQueries() {
    return new Transform(
        columns, origin, parquet, range, folder, null, List.of(), List.of(), List.of(), List.of());
  }

  /** A copy that writes each result as one file of JSON Lines. */
  public Transform withJsonLinesResults() {
    return new Transform(
        columns,
        origin,
        parquet,
        range,
        folder,
        dedupe,
        lookups,
        steps,
        checks,
        results.stream()
            .map(
                result ->
                    new Result(
                        result.query(),
                        Encoding.JSONL,
                        FileLayout.keyedBy(result.layout().keying())))
            .toList());
  }

  /** Every query, in the order in which they are bound. */
  public List<Query> queries() {
    return Stream.of(steps, checks, results.stream().map(Result::query).toList())
        .flatMap(List::stream)
        .toList();
  }
}
