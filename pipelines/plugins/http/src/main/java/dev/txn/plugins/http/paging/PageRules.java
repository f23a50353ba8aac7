package dev.txn.plugins.http.paging;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to read the responses of one stream. The components are the settings of the same names.
 *
 * @param startsWithHeader whether a body of only one line has no records
 * @param errors empty to ignore them
 * @param isStrict whether an answer with no body, with errors in the usual place, or with a next
 *     page that is not read, is a failure. Pipelines that 0.1.0 could run take those as it did
 * @param isComplete whether the list replaces the earlier rows, so that an unread page deletes keys
 * @param overlapKey pointers to the fields that tell records apart; null if pages do not overlap
 */
public record PageRules(
    String format,
    @Nullable String encoding,
    boolean startsWithHeader,
    @Nullable String records,
    boolean allowMissing,
    @Nullable String errors,
    @Nullable NextPage nextPage,
    @Nullable String nextCursor,
    boolean isStrict,
    boolean isComplete,
    @Nullable List<String> overlapKey) {

  public NextPage paging() {
    return requireNonNullElse(nextPage, NextPage.NONE);
  }

  /** Those that the body must be one JSON document for. */
  public List<String> pointers() {
    return Stream.concat(
            Stream.of(records, "".equals(errors) ? null : errors, nextCursor)
                .filter(Objects::nonNull),
            paging().pointers())
        .toList();
  }

  public boolean isJson() {
    return format.equals("jsonl");
  }
}
