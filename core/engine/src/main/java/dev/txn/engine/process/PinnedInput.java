package dev.txn.engine.process;

import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.Transaction;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an attempt at a past transaction is held to.
 *
 * @param input what it must find; null to take the source as it is
 * @param kept the folder to take that input from; null for the source
 * @param lookups the contents that it must join; any other lookup is taken as it is
 * @param acceptsChanged whether it is a replay that takes the source as it now is
 */
public record PinnedInput(
    @Nullable BatchInput input,
    @Nullable Path kept,
    List<BatchInput.Part> lookups,
    boolean acceptsChanged) {
  /** For a run. */
  public static final PinnedInput NONE = new PinnedInput(null, null, List.of(), false);

  /** All as it was when the transaction was prepared, if it was. */
  public static PinnedInput of(Transaction transaction, Optional<Path> kept) {
    Prepared prepared = transaction.prepared();
    return prepared == null
        ? NONE
        : new PinnedInput(prepared.input(), kept.orElse(null), prepared.input().lookups(), false);
  }

  public PinnedInput fromSource() {
    return new PinnedInput(input, null, lookups, acceptsChanged);
  }

  public PinnedInput withAnyInput() {
    return new PinnedInput(null, null, lookups, true);
  }

  public PinnedInput withAnyLookups() {
    return new PinnedInput(input, kept, List.of(), acceptsChanged);
  }
}
