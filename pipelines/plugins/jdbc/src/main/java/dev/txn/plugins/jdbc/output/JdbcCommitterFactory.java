package dev.txn.plugins.jdbc.output;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Plugin;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Secret;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.jdbc.sql.ConnectionSettings;
import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The committer {@code jdbc}. */
@Plugin(name = "jdbc", summary = "Appends rows to a table, or merges them into it by key.")
public final class JdbcCommitterFactory implements CommitterFactory<JdbcCommitterFactory.Settings> {
  /** Where the rows go. */
  public record Settings(
      @Doc(ConnectionSettings.URL_DOC) String url,
      @Doc("The user to log in as.") @Nullable String user,
      @Doc("That user's password.") @Nullable Secret password,
      @Doc("The table, which is created if it does not exist.") TableName table,
      @Doc(
              "The columns that tell rows apart: the table then keeps one row for each key."
                  + " They need an index, and the database must be PostgreSQL, MariaDB, MySQL or"
                  + " SQLite. Without `key`, rows are appended.")
          @Nullable List<String> key,
      @Doc(
              "How each other column takes a new value, as in the output `state`. The"
                  + " default, `last`, overwrites the old value, as an upsert does.")
          @Nullable Map<String, Merge> merge)
      implements ConnectionSettings {
    public Settings {
      ConnectionSettings.requireWellFormed(url);
      if (key == null && merge != null) {
        throw new SettingException(
            "merge", "\"merge\" needs \"key\"", "name the columns that tell rows apart");
      } else if (key != null && !Dialect.of(url).canMerge()) {
        throw new SettingException(
            "key",
            "\"key\" works with PostgreSQL, MariaDB, MySQL and SQLite",
            "with another database, append the rows");
      } else if (table.name().matches("(?i)txn_(marks|undo.*)")) {
        throw new SettingException(
            "table", "txn keeps its own records in " + table, "choose another name");
      }
      key = key == null ? null : new Keying(key, requireNonNullElse(merge, Map.of())).key();
    }

    @Nullable Keying keying() {
      return key == null ? null : new Keying(key, requireNonNullElse(merge, Map.of()), false);
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return Encoding.CSV;
  }

  @Override
  public FileLayout layout(Settings settings) {
    return FileLayout.keyedBy(settings.keying());
  }

  @Override
  public Optional<String> destination(Settings settings) {
    return Optional.of("the table " + settings.table() + " of " + settings.displayUrl());
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    Keying keying = settings.keying();
    return keying == null
        ? new AppendingCommitter(settings, context)
        : new MergingCommitter(settings, keying, context);
  }
}
