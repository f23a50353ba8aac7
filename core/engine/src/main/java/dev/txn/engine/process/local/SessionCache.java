package dev.txn.engine.process.local;

import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.SqlSession;
import dev.txn.engine.support.Failures;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the last SQL session open, since binding the queries again would cost each small
 * transaction a third of its time.
 */
final class SessionCache implements AutoCloseable {
  private final Consumer<String> warn;
  private @Nullable SqlSession session;

  SessionCache(Consumer<String> warn) {
    this.warn = warn;
  }

  /** The session that is bound to this transform. Without columns there can be none. */
  @Nullable SqlSession sessionFor(Transform transform, AttemptScope scope) {
    if (session == null || !session.transform().equals(transform)) {
      close();
      session = transform.columns().isEmpty() ? null : scope.openSession(transform);
    }
    return session;
  }

  @Override
  public void close() {
    if (session != null) {
      Failures.closeOrWarn(session, "the SQL session", warn);
      session = null;
    }
  }
}
