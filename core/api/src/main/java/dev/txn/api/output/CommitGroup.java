package dev.txn.api.output;

import java.io.IOException;
import java.util.List;

/**
 * Makes the committers of one template, and commits to several of them in one atomic step. So all
 * the streams of a transaction become visible together, and share one connection. One thread calls
 * all its methods.
 *
 * @param <S> the committers' settings
 */
public interface CommitGroup<S extends Record> extends AutoCloseable {
  /** The method of a committer that a change stands for. */
  enum Action {
    /** {@link Committer#commit}. */
    COMMIT,
    /** {@link ReplacingCommitter#replace}. */
    REPLACE,
    /** {@link KeyedCommitter#undo}. */
    UNDO
  }

  /** One delivery to a committer that {@link #add} has made. */
  record Change(Committer committer, Action action, Delivery delivery) {}

  /**
   * Makes the committer of one stream, from the result of {@link CommitterFactory#forStream}. It
   * must be cheap, since a pipeline may have hundreds of streams that a run never touches.
   */
  Committer add(S settings) throws IOException;

  /**
   * Applies all the changes or none, and fails as {@link MarkingCommitter#commit} does. Each change
   * is for another committer, and all are for one txid.
   */
  void apply(List<Change> changes) throws IOException;

  /** Releases what the group holds, after its committers are closed. */
  @Override
  default void close() throws IOException {}
}
