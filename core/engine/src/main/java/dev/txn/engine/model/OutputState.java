package dev.txn.engine.model;

import dev.txn.api.output.Keying;
import dev.txn.api.output.Mark;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the log knows of an output, across transactions.
 *
 * @param destination where its rows go; null if nothing stays there
 * @param firstTxid the first transaction that a run gives it
 * @param confirmed the mark of the last delivery that is known to have landed
 * @param doubtful marks of later deliveries that were given up with an unknown outcome, and that
 *     the destination may therefore show
 * @param keying null unless it is keyed
 */
public record OutputState(
    String name,
    String type,
    @Nullable String destination,
    long firstTxid,
    @Nullable Mark confirmed,
    List<Mark> doubtful,
    @Nullable Keying keying) {

  /** Whether the log can account for a destination that shows this mark, or none. */
  public boolean explains(@Nullable Mark shown) {
    return Objects.equals(shown, confirmed) || (shown != null && doubtful.contains(shown));
  }

  /** The state once its share of a transaction has landed, or has been given up in doubt. */
  public OutputState after(Prepared prepared, boolean landed, boolean inDoubt) {
    return prepared.outputs().stream()
        .filter(share -> share.name().equals(name) && !share.delivered())
        .findFirst()
        .map(share -> landed ? confirming(share.mark()) : inDoubt ? doubting(share.mark()) : this)
        .orElse(this);
  }

  public OutputState confirming(Mark mark) {
    return new OutputState(name, type, destination, firstTxid, mark, List.of(), keying);
  }

  public OutputState doubting(Mark mark) {
    return new OutputState(
        name,
        type,
        destination,
        firstTxid,
        confirmed,
        Stream.concat(doubtful.stream(), Stream.of(mark)).toList(),
        keying);
  }
}
