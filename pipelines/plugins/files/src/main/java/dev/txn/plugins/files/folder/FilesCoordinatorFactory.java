package dev.txn.plugins.files.folder;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.After;
import dev.txn.plugins.files.drop.DropCoordinatorFactory;
import dev.txn.plugins.files.drop.DropSettings;
import dev.txn.plugins.files.drop.DropStorage;
import dev.txn.plugins.files.drop.OnChange;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStreamSettings;
import dev.txn.plugins.files.source.Glob;
import dev.txn.plugins.files.source.GlobSettings;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.SourceFolder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code files}. */
@Plugin(name = "files", summary = "Whole files that match a glob, each once, in name order.")
public final class FilesCoordinatorFactory
    extends DropCoordinatorFactory<FilesCoordinatorFactory.Settings, FileSlices> {
  /** Which files, and how many to a transaction. */
  public record Settings(
      @Doc("The files to read, such as in/*.jsonl.") Glob path,
      @Doc(STREAMS_DOC) @Nullable List<String> streams,
      @Doc(BATCH_SIZE_DOC) @Positive @Default("64MiB") ByteSize batchSize,
      @Doc(BATCH_FILES_DOC) @Positive @Default("1000") int batchFiles,
      @Doc(
              "How long a file must be unchanged before it is read. A run waits that long once, and"
                  + " leaves a file that is still changing for a later run.")
          @Default("2s")
          Duration settle,
      @Doc(AFTER_DOC) @Default("keep") After after,
      @Doc(
              "The folder for `move`. Subfolders are kept, and a name that is taken gets the txid"
                  + " added.")
          @Nullable Path moveTo,
      @Doc(ON_CHANGE_DOC) @Default("report") OnChange onChange,
      @Doc(ON_MISSING_DOC) @Default("keep") OnMissing onMissing,
      @Doc(MEMBERS_DOC) @Nullable Glob members,
      @Doc(MAX_EXPANSION_DOC) @Positive @Default(DEFAULT_MAX_EXPANSION) int maxExpansion)
      implements GlobSettings, DropSettings {
    public Settings {
      FileStreamSettings.requireConsistent(path.namesStreams(), streams, members);
      DropSettings.requireConsistent(after, moveTo != null, onChange, onMissing);
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<FileSlices> metadata() {
    return FileSlices.class;
  }

  @Override
  protected DropStorage<?, ?, FileSlices> createStorage(
      Settings settings, CoordinatorContext context) {

    Path moveTo = settings.moveTo();
    if (moveTo != null
        && context
            .pipelineFolder()
            .resolve(new SourceFolder(settings, context).base())
            .normalize()
            .startsWith(moveTo)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "\"move_to\" contains the files that \"path\" matches",
          "name a folder beside or below theirs");
    }
    return new FolderStorage(settings, context);
  }

  @Override
  public List<Path> localPaths(Settings settings, Path pipelineFolder) {
    return List.of(pipelineFolder.resolve(settings.path().base()));
  }
}
