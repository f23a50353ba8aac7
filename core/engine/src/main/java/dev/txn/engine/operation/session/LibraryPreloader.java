package dev.txn.engine.operation.session;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.api.source.CoordinatorFactory;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.plugin.Plugins;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.json.Json;
import java.nio.file.Path;
import java.time.Instant;
import java.util.UUID;

/**
 * Loads libraries on a second core, while the first reads the command line and the pipeline file.
 */
public final class LibraryPreloader {
  private LibraryPreloader() {}

  /** What every command that opens a state needs. */
  public static void forState() {
    inBackground(
        () -> {
          // In the order in which they are needed. Java opens every jar to look for the first
          // plugin.
          Plugins.find(Path.of(""), "").named(CoordinatorFactory.class, "", "");
          StateFolder.loadLibrary();
          // The first date that is parsed and the first records that are compared cost more than
          // all others.
          StateIdentity sample = new StateIdentity(new UUID(0, 0), "", "", Instant.EPOCH);
          verify(
              Json.read(Json.bytes(sample), StateIdentity.class).equals(sample),
              "JSON does not round-trip");
          Json.keyOf(LogTotals.NONE);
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
