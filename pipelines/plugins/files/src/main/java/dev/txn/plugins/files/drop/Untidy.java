package dev.txn.plugins.files.drop;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.TxnException;
import dev.txn.api.source.CoordinatorContext;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Remembers the transactions whose files have yet to be deleted or moved. */
public record Untidy(CoordinatorContext context) {
  private static final String WAITING = "untidy";

  /** All of those transactions. */
  public record Waiting(List<Long> txids) {}

  /** The files of one of them. */
  public record Names(List<String> names) {}

  /** Deals with the files of one committed transaction. It may be called again for the same. */
  public interface Tidying {
    void tidy(long txid, List<String> names) throws IOException;
  }

  public void add(long txid, List<String> names) {
    context
        .store()
        .put(WAITING, new Waiting(Stream.concat(waiting().stream(), Stream.of(txid)).toList()));
    context.store().put(WAITING + "/" + txid, new Names(names));
  }

  /** Tidies all that it can, and then throws the first failure. */
  public void tidyBefore(long end, Tidying tidying) throws IOException {
    Exception failure = null;
    for (long txid : waiting().stream().filter(each -> each < end).toList()) {
      try {
        if (context.isCommitted(txid)) {
          tidying.tidy(
              txid, context.store().get(WAITING + "/" + txid, Names.class).orElseThrow().names());
        }
        context
            .store()
            .put(WAITING, new Waiting(waiting().stream().filter(each -> each != txid).toList()));
        context.store().delete(WAITING + "/" + txid);
      } catch (IOException | TxnException e) {
        failure = requireNonNullElse(failure, e);
      }
    }
    if (failure instanceof IOException unread) {
      throw unread;
    } else if (failure != null) {
      throw (TxnException) failure;
    }
  }

  private List<Long> waiting() {
    return context.store().get(WAITING, Waiting.class).map(Waiting::txids).orElse(List.of());
  }
}
