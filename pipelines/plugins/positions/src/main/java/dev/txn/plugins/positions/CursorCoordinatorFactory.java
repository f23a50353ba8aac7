package dev.txn.plugins.positions;

import dev.txn.api.Plugin;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.api.source.Cursor;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code cursor}. It is always ready, since only the emitter can find the end. */
@Plugin(name = "cursor", summary = "A position that the emitter reports after each batch.")
public final class CursorCoordinatorFactory
    implements CoordinatorFactory<CursorCoordinatorFactory.Settings, Cursor> {
  /** Where to begin. */
  public record Settings(
      @Doc("The cursor of the first transaction.") @Default("") String initial) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<Cursor> metadata() {
    return Cursor.class;
  }

  @Override
  public Coordinator<Cursor> create(Settings settings, CoordinatorContext context) {
    return new Coordinator<>() {
      @Override
      public void refresh() {}

      @Override
      public boolean isReady(@Nullable Cursor previous) {
        return true;
      }

      @Override
      public Cursor initializeTransaction(long txid, @Nullable Cursor previous) {
        String from = previous == null ? settings.initial() : previous.to();
        String note = previous == null ? null : previous.toNote();
        return new Cursor(from, from, note, note);
      }
    };
  }
}
