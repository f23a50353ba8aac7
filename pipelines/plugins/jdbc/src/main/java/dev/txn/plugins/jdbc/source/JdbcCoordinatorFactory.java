package dev.txn.plugins.jdbc.source;

import dev.txn.api.Plugin;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.Secret;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.plugins.jdbc.sql.ConnectionSettings;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code jdbc}. */
@Plugin(
    name = "jdbc",
    summary = "The rows of a table or a query that are new or changed, by a cursor column.")
public final class JdbcCoordinatorFactory
    implements CoordinatorFactory<JdbcCoordinatorFactory.Settings, TableRows> {
  private static final int LARGEST_BATCH = 10_000_000;

  /** Which rows, and how to tell the new ones. */
  public record Settings(
      @Doc(ConnectionSettings.URL_DOC) String url,
      @Doc("The user to log in as.") @Nullable String user,
      @Doc("That user's password.") @Nullable Secret password,
      @Doc(
              "The table or view to read, such as `sales.orders`. Upper and lower case must"
                  + " match the database.")
          @Nullable TableName table,
      @Doc(
              "A query to read in place of `table`, in the database's own SQL. txn adds the"
                  + " conditions on the cursor.")
          @Nullable String query,
      @Doc(
              "The column that is higher in new and changed rows: an id, or a time such as"
                  + " `updated_at`. Give it an index, on the cursor and then the key.")
          String cursor,
      @Doc(
              "The columns that tell apart rows with the same cursor. By default a"
                  + " whole-number cursor has none, and any other has the table's primary key.")
          @Nullable List<String> key,
      @Doc(
              "The most rows in one transaction. txn streams the rows, and holds only their"
                  + " keys in memory.")
          @Positive
          @Default("100000")
          int batchRows,
      @Doc(
              "How long a writer may take to commit a row. txn may miss a row that commits"
                  + " later than this.")
          @Default("1h")
          Duration late,
      @Doc(
              "The time zone of a cursor whose times have no offset, such as `Europe/Berlin`."
                  + " Without it, each run scans up to twelve more hours of cursors and keys for"
                  + " late rows.")
          @Nullable ZoneId zone)
      implements ConnectionSettings {
    public Settings {
      ConnectionSettings.requireWellFormed(url);
      if ((table == null) == (query == null)) {
        throw new SettingException(
            "table",
            "exactly one of \"table\" and \"query\" is needed",
            "set one, and leave the other out");
      } else if (batchRows > LARGEST_BATCH) {
        throw new SettingException(
            "batch_rows",
            "\"batch_rows\" can be at most " + LARGEST_BATCH,
            "the keys of a batch are held in memory");
      }
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<TableRows> metadata() {
    return TableRows.class;
  }

  @Override
  public boolean mayChange(Settings settings) {
    return settings.key() != null
        && !settings.key().stream().allMatch(settings.cursor()::equalsIgnoreCase);
  }

  @Override
  public Coordinator<TableRows> create(Settings settings, CoordinatorContext context) {
    return new TableCoordinator(settings, context);
  }

  @Override
  public List<Path> localPaths(Settings settings, Path pipelineFolder) {
    return JdbcConnection.fileOf(settings, pipelineFolder).stream().toList();
  }
}
