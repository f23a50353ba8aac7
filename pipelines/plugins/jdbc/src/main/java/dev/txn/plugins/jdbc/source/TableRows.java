package dev.txn.plugins.jdbc.source;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one transaction.
 *
 * @param ranges in order, and with no row in them that another transaction had when this one was
 *     planned
 * @param listed the {@link NumberSet} of the rows that were seen then. Any other in the ranges has
 *     committed since, and is a later transaction's. It is null if none can have, and once an
 *     opaque emitter has read the rows
 * @param isRead whether that has happened, which is progress even if every row has moved on
 */
public record TableRows(
    long rows,
    List<Range> ranges,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String listed,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean isRead) {
  /** Both ends are included. Each is the cursor and then the key, as text. */
  public record Range(List<String> first, List<String> last) {}
}
