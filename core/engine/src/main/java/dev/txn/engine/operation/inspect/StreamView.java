package dev.txn.engine.operation.inspect;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.StreamTotals;
import dev.txn.engine.operation.session.ColumnView;
import dev.txn.engine.support.Suggestions;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A named stream, as reports show it.
 *
 * @param key the key of its outputs; empty if it has none
 * @param columns those of its input; empty if they are not known yet
 * @param records its good records: in all committed transactions, or in the one that is previewed
 * @param gone whether the source no longer has it
 */
public record StreamView(
    String name,
    List<String> key,
    List<ColumnView> columns,
    long records,
    long rejected,
    boolean gone) {
  static StreamView of(StreamState stream, LogReader log) {
    StreamTotals totals = log.totalsOf(stream.name());
    return new StreamView(
        stream.name(),
        stream.key(),
        ColumnView.of(log.columns(stream.columns())),
        totals.records(),
        totals.rejected(),
        stream.isGone());
  }

  /** Throws unless {@code wanted}, from {@code --stream}, is null or one of the names. */
  static void requireAmong(Collection<String> names, @Nullable String wanted) {
    if (wanted != null && !names.contains(wanted)) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "there is no stream \"" + wanted + "\"",
          names.isEmpty()
              ? "this pipeline has had no named stream; leave --stream out"
              : Suggestions.hint(wanted, names));
    }
  }
}
