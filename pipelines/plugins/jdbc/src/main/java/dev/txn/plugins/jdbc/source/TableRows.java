package dev.txn.plugins.jdbc.source;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.plugins.jdbc.window.NumberSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of a {@code jdbc} transaction, which says what rows it reads.
 *
 * @param ranges the ranges of positions, in order. They held no row of another transaction when
 *     this transaction was planned
 * @param listed the {@link NumberSet} of the rows that were seen at planning. Any other row in the
 *     ranges has committed since, and belongs to a later transaction. It is null if no such row is
 *     possible, and after an opaque emitter has read the rows
 * @param isRead whether an opaque emitter has read the rows. That counts as progress even if every
 *     row has since moved out of the ranges
 * @param isTyped whether the rows may go to the engine as typed rows. txn 0.1.0 sent JSON, and the
 *     digest of its transactions is of that text
 */
public record TableRows(
    long rows,
    List<Range> ranges,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String listed,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean isRead,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean isTyped) {
  /** No rows. A resync is planned so, and {@link TableResync} finds its rows. */
  static final TableRows NONE = new TableRows(0, List.of(), null, false, true);

  /**
   * A range of positions that includes both ends. A position is the cursor and then the key, as
   * text.
   */
  public record Range(List<String> first, List<String> last) {}
}
