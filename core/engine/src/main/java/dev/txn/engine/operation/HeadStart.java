package dev.txn.engine.operation;

import dev.txn.engine.log.Progress;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Json;

/**
 * Loads libraries on a second core, while the first reads the command line and the pipeline file.
 */
public final class HeadStart {
  private HeadStart() {}

  /** What every command that opens a state needs. */
  public static void forState() {
    inBackground(
        () -> {
          StateFolder.loadLibrary();
          Json.read(Json.bytes(Progress.NONE), Progress.class);
        });
  }

  /** Only once it is sure that there is work, since an idle run does without DuckDB. */
  static void forSql() {
    inBackground(SqlEngine::loadLibrary);
  }

  private static void inBackground(Runnable loading) {
    Thread thread = new Thread(loading, "txn-head-start");
    thread.setDaemon(true);
    // Whoever needs the library meets the same failure, and reports it.
    thread.setUncaughtExceptionHandler((failed, failure) -> {});
    thread.start();
  }
}
