package dev.txn.plugins.s3.source;

import dev.txn.api.Plugin;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.After;
import dev.txn.plugins.files.drop.DropCoordinatorFactory;
import dev.txn.plugins.files.drop.DropSettings;
import dev.txn.plugins.files.drop.DropStorage;
import dev.txn.plugins.files.drop.OnChange;
import dev.txn.plugins.files.source.FileStreamSettings;
import dev.txn.plugins.files.source.Glob;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.SourceFolder;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3ConnectionSettings;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code files}, for objects in S3. */
@Plugin(
    name = "files",
    scheme = "s3",
    summary = "Whole objects under a prefix, each once, in name order.")
public final class S3CoordinatorFactory
    extends DropCoordinatorFactory<S3CoordinatorFactory.Settings, ObjectList> {
  /** Which objects, and how many to a transaction. */
  public record Settings(
      @Doc("The objects to read, such as s3://bucket/in/*.jsonl.") KeyGlob path,
      @Doc(STREAMS_DOC) @Nullable List<String> streams,
      @Doc(BATCH_SIZE_DOC) @Positive @Default("64MiB") ByteSize batchSize,
      @Doc(BATCH_FILES_DOC) @Positive @Default("1000") int batchFiles,
      @Doc("Has no effect, since an object appears whole.") @Nullable Duration settle,
      @Doc(AFTER_DOC) @Default("keep") After after,
      @Doc("The prefix that committed objects are moved to.") @Nullable S3Address moveTo,
      @Doc(ON_CHANGE_DOC) @Default("report") OnChange onChange,
      @Doc(ON_MISSING_DOC) @Default("keep") OnMissing onMissing,
      @Doc(MEMBERS_DOC) @Nullable Glob members,
      @Doc(MAX_EXPANSION_DOC) @Positive @Default(DEFAULT_MAX_EXPANSION) int maxExpansion,
      @Doc(ENDPOINT_DOC) @Nullable String endpoint,
      @Doc(REGION_DOC) @Nullable String region,
      @Doc(TIMEOUT_DOC) @Positive @Default("15s") Duration timeout)
      implements DropSettings, S3ConnectionSettings {
    public Settings {
      S3ConnectionSettings.requireWellFormed(endpoint, region);
      FileStreamSettings.requireConsistent(path.namesStreams(), streams, members);
      DropSettings.requireConsistent(after, moveTo != null, onChange, onMissing);
      if (moveTo != null && path.base().toString().startsWith(moveTo.asFolder().toString())) {
        throw new SettingException(
            "move_to",
            "\"move_to\" contains the objects that \"path\" matches",
            "name a prefix beside or below theirs");
      }
    }

    @Override
    public boolean namesStreams() {
      return path.namesStreams();
    }

    /**
     * The addresses that an object may have in {@code move_to}, best first: its own name, or that
     * name with the txid if the first was taken.
     */
    List<S3Address> moveTargets(S3Address object, long txid) {
      if (moveTo == null) {
        return List.of();
      }
      S3Address plain = moveTo.asFolder().append(path.relativeKey(object));
      int last = plain.key().lastIndexOf('/') + 1;
      return List.of(
          plain,
          plain.withKey(
              plain.key().substring(0, last)
                  + SourceFolder.withSuffix(plain.key().substring(last), "-" + txid)));
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<ObjectList> metadata() {
    return ObjectList.class;
  }

  @Override
  protected DropStorage<?, ?, ObjectList> createStorage(
      Settings settings, CoordinatorContext context) {
    return new BucketStorage(settings, context);
  }
}
