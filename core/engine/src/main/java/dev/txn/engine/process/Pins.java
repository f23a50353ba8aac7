package dev.txn.engine.process;

import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Transaction;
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
public record Pins(
    @Nullable BatchInput input,
    @Nullable Path kept,
    List<BatchInput.Part> lookups,
    boolean acceptsChanged) {
  /** For a run. */
  public static final Pins NONE = new Pins(null, null, List.of(), false);

  /** All as it was when the transaction was prepared, if it was. */
  public static Pins of(Transaction transaction, Optional<Path> kept) {
    Prepared prepared = transaction.prepared();
    return prepared == null
        ? NONE
        : new Pins(prepared.input(), kept.orElse(null), prepared.input().lookups(), false);
  }

  public Pins fromSource() {
    return new Pins(input, null, lookups, acceptsChanged);
  }

  public Pins withAnyInput() {
    return new Pins(null, null, lookups, true);
  }

  public Pins withAnyLookups() {
    return new Pins(input, kept, List.of(), acceptsChanged);
  }
}
