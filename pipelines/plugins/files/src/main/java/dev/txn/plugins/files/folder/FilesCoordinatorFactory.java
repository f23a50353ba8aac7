package dev.txn.plugins.files.folder;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.plugins.files.drop.After;
import dev.txn.plugins.files.drop.OnChange;
import dev.txn.plugins.files.source.FileSlices;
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
    implements CoordinatorFactory<FilesCoordinatorFactory.Settings, FileSlices> {
  /** Which files, and how many to a transaction. */
  public record Settings(
      @Doc("The files to read, such as in/*.jsonl.") Glob path,
      @Doc(
              "The most bytes on disk in one transaction. A larger file is one by itself, and is"
                  + " streamed.")
          @Positive
          @Default("64MiB")
          ByteSize batchSize,
      @Doc("The most files in one transaction.") @Positive @Default("1000") int batchFiles,
      @Doc(
              "How long a file must be unchanged. A run waits this out once, and leaves a file that"
                  + " still changes.")
          @Default("2s")
          Duration settle,
      @Doc(
              "What becomes of a file once it is committed, if it still holds what was read. After"
                  + " `delete` or `move` its name is new again.")
          @Default("keep")
          After after,
      @Doc(
              "The folder for `move`. Subfolders are kept, and a name that is taken gets the txid"
                  + " added.")
          @Nullable Path moveTo,
      @Doc(
              "Other bytes under a known name are reported with exit 3 and not read, with `append`"
                  + " read as a new file, and with `replace` replayed in their transaction's"
                  + " place.")
          @Default("report")
          OnChange onChange,
      @Doc(
              "A file that was read and is now gone or empty keeps its rows, is reported with exit"
                  + " 3, or with `remove` has its rows taken out, which needs `on_change:"
                  + " replace`.")
          @Default("keep")
          OnMissing onMissing)
      implements GlobSettings {
    public Settings {
      requireConsistent(after, moveTo != null, onChange, onMissing);
    }
  }

  /**
   * Rejects settings that contradict each other. The settings of both folders and buckets call
   * this.
   */
  public static void requireConsistent(
      After after, boolean hasMoveTo, OnChange onChange, OnMissing onMissing) {
    if ((after == After.MOVE) != hasMoveTo) {
      throw new SettingException(
          hasMoveTo ? "move_to" : "after",
          "\"after: move\" and \"move_to\" need each other",
          "set both, or neither");
    } else if (onChange == OnChange.REPLACE && after != After.KEEP) {
      throw new SettingException(
          "on_change",
          "\"on_change: replace\" needs \"after: keep\"",
          "once a file is deleted or moved, its name is new again");
    } else if (onMissing == OnMissing.REMOVE && onChange != OnChange.REPLACE) {
      throw new SettingException(
          "on_missing",
          "\"on_missing: remove\" needs \"on_change: replace\" and \"after: keep\"",
          "set those too: a file's rows are taken out by replaying its transaction from the files"
              + " as they now are");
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
  public boolean isLasting(Settings settings) {
    return settings.after() == After.KEEP;
  }

  @Override
  public boolean tellsBacklog() {
    return true;
  }

  @Override
  public Coordinator<FileSlices> create(Settings settings, CoordinatorContext context) {
    FilesCoordinator coordinator = new FilesCoordinator(settings, context);
    Path moveTo = settings.moveTo();
    if (moveTo != null
        && context
            .pipelineFolder()
            .resolve(new SourceFolder(settings, context).base())
            .normalize()
            .startsWith(moveTo)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "\"move_to\" holds the files that are to be read",
          "name a folder beside or below theirs");
    }
    return coordinator;
  }

  @Override
  public List<Path> localPaths(Settings settings, Path pipelineFolder) {
    return List.of(pipelineFolder.resolve(settings.path().base()));
  }
}
