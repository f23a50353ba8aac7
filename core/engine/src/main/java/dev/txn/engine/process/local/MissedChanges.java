package dev.txn.engine.process.local;

import static java.util.Objects.requireNonNull;

import dev.txn.api.output.Keying;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Streams;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.files.WrittenResult;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Warns when updates or deletes do not reach a keyed output. A delete may have only the stream's
 * key, so a filter or a join on another column drops it, and an output with another key finds no
 * row for it.
 */
record MissedChanges(AttemptScope scope) {
  private static final Pattern FILTERS = Pattern.compile("(?i)\\b(where|join)\\b");
  private static final Pattern FILTERS_BY_OP = Pattern.compile("(?is)\\bwhere\\b.*\\b_op\\b");
  private static final Pattern SELECT = Pattern.compile("(?i)\\bselect\\b");

  /** Whether a template's output is worth counting for, which costs a copy of the batch. */
  boolean mayMiss(Transform.Result result, String stream, List<String> key) {
    Keying keying = result.layout().keying();
    List<Query> queries = withSqlOf(List.of(stream), List.of(result.query()));
    return keying != null
        && !hasAny(queries, FILTERS_BY_OP)
        && (hasAny(queries, FILTERS) || !keying.key().equals(key));
  }

  /** Whether the user chooses among the kinds of change, and so means to drop some. */
  boolean isMeant(Collection<String> streams, List<Query> queries) {
    return hasAny(withSqlOf(streams, queries), FILTERS_BY_OP);
  }

  /** {@code changes} is the number of updates and deletes in the input. */
  void warnOfAny(List<Transform.Result> results, List<WrittenResult> written, long changes) {
    for (int i = 0; i < written.size() && scope.stored() == null; i++) {
      Long arrived = written.get(i).changes();
      if (arrived != null && arrived < changes) {
        scope
            .tools()
            .warnOnce()
            .accept(
                results.get(i).query()
                    + " misses updates or deletes, and so may keep rows that have changed or gone."
                    + " Filter by \"delete_when\" in place of \"where\", join by \"left join\", and"
                    + " set another key under streams.NAME.key. Then run txn resync");
      }
    }
  }

  private List<Query> withSqlOf(Collection<String> streams, List<Query> queries) {
    Streams rules = requireNonNull(scope.pipeline().transform().streams());
    return Stream.concat(
            streams.stream().flatMap(name -> rules.rulesOf(name).map(Streams.Rules::sql).stream()),
            queries.stream())
        .toList();
  }

  private static boolean hasAny(List<Query> queries, Pattern pattern) {
    return queries.stream()
        .flatMap(query -> SELECT.splitAsStream(query.sql()))
        .anyMatch(pattern.asPredicate());
  }
}
