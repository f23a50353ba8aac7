package dev.txn.plugins.jdbc.source;

import dev.txn.api.Plugin;
import dev.txn.api.PluginContext;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.api.source.StreamAdvice;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.tables.CursorAdvisor;
import dev.txn.plugins.jdbc.tables.TablesOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator {@code jdbc} where the emitter decides what to read, inside its snapshot of the
 * database. The coordinator then only starts transactions, until the emitter ends the pass.
 *
 * @param <M> the metadata
 */
@Plugin(name = "jdbc", summary = "Starts the transactions of an emitter that reads a snapshot.")
record SnapshotCoordinatorFactory<M>(SourceForm form, Class<M> metadata, M planned)
    implements CoordinatorFactory<JdbcCoordinatorFactory.Settings, M> {
  @Override
  public Class<JdbcCoordinatorFactory.Settings> settings() {
    return JdbcCoordinatorFactory.Settings.class;
  }

  @Override
  public boolean mayChange(JdbcCoordinatorFactory.Settings settings) {
    return true;
  }

  @Override
  public Optional<Class<? extends Record>> streamSettings() {
    return Optional.of(TablesOptions.TableSettings.class);
  }

  @Override
  public List<Path> localPaths(JdbcCoordinatorFactory.Settings settings, Path pipelineFolder) {
    return JdbcConnection.fileOf(settings, pipelineFolder).stream().toList();
  }

  @Override
  public List<StreamAdvice> advise(
      JdbcCoordinatorFactory.Settings settings, PluginContext context) {
    return form == SourceForm.TABLES
        ? CursorAdvisor.advise(settings.tablesOptions(), context)
        : List.of();
  }

  @Override
  public Coordinator<M> create(
      JdbcCoordinatorFactory.Settings settings, CoordinatorContext context) {
    return new Coordinator<>() {
      @Override
      public void refresh() {
        form.requireIn(context.store());
      }

      @Override
      public boolean isReady(@Nullable M previous) {
        return true;
      }

      @Override
      public M initializeTransaction(long txid, @Nullable M previous) {
        if (previous == null) {
          form.storeIn(context.store());
        }
        return planned;
      }
    };
  }
}
