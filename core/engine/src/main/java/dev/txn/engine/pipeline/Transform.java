package dev.txn.engine.pipeline;

import dev.txn.api.output.Encoding;
import dev.txn.api.rows.Column;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * All that the SQL side needs to know.
 *
 * @param columns of the table {@code batch}
 * @param hasRange whether the metadata is a range, for {@code txn_from()} and {@code txn_to()}
 * @param folder where relative paths in the SQL start
 */
public record Transform(
    List<Column> columns,
    boolean hasRange,
    Path folder,
    List<Query> steps,
    List<Query> checks,
    List<Result> results) {
  /** An output's query, and how its rows are staged. */
  public record Result(Query query, Encoding encoding) {}

  /** The transform that gives the batch itself, as JSON Lines. */
  public Transform inputOnly() {
    return new Transform(
        columns,
        hasRange,
        folder,
        List.of(),
        List.of(),
        List.of(new Result(Query.wholeBatch("input", Place.START), Encoding.JSONL)));
  }

  /** Every query, in the order in which they are bound. */
  public List<Query> queries() {
    return Stream.of(steps, checks, results.stream().map(Result::query).toList())
        .flatMap(List::stream)
        .toList();
  }
}
