package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Remembers the transactions whose files have yet to be deleted or moved. */
public record PendingRemovals(CoordinatorContext context) {
  private static final String STORE_KEY = "untidy";

  /** The stored list of transactions whose files have yet to be removed. */
  public record Waiting(List<Long> txids) {}

  /** The stored names of one transaction's files. */
  public record Names(List<String> names) {}

  /**
   * Removes the files of one committed transaction. It may be called again for the same
   * transaction.
   */
  interface Removal {
    /** Returns whether nothing is left to do for the transaction. */
    boolean remove(long txid) throws IOException;
  }

  /** Appends the names to the transaction's pending files. */
  public void add(long txid, List<String> names) {
    if (!contains(txid)) {
      context
          .store()
          .put(STORE_KEY, new Waiting(Stream.concat(txids().stream(), Stream.of(txid)).toList()));
    }
    context
        .store()
        .put(
            STORE_KEY + "/" + txid,
            new Names(Stream.concat(names(txid).stream(), names.stream()).toList()));
  }

  boolean contains(long txid) {
    return txids().contains(txid);
  }

  public List<Long> txids() {
    return context.store().get(STORE_KEY, Waiting.class).map(Waiting::txids).orElse(List.of());
  }

  public List<String> names(long txid) {
    return context
        .store()
        .get(STORE_KEY + "/" + txid, Names.class)
        .map(Names::names)
        .orElse(List.of());
  }

  /**
   * Removes the files of each committed transaction before {@code end}. Carries on after a failure,
   * and throws the first failure at the end.
   */
  void removeBefore(long end, Removal removal) throws IOException {
    FirstFailure failure = new FirstFailure();
    for (long txid : txids().stream().filter(each -> each < end).toList()) {
      failure.attempt(
          () -> {
            if (!context.isCommitted(txid) || removal.remove(txid)) {
              context
                  .store()
                  .put(
                      STORE_KEY,
                      new Waiting(txids().stream().filter(each -> each != txid).toList()));
              context.store().delete(STORE_KEY + "/" + txid);
            }
          });
    }
    failure.rethrow();
  }
}
