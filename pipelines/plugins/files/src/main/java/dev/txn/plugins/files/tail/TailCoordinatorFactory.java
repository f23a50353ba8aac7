package dev.txn.plugins.files.tail;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.api.source.StreamSettings;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStreamSettings;
import dev.txn.plugins.files.source.Glob;
import dev.txn.plugins.files.source.GlobSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code tail}. */
@Plugin(name = "tail", summary = "What is new in logs that grow and rotate, oldest first.")
public final class TailCoordinatorFactory
    implements CoordinatorFactory<TailCoordinatorFactory.Settings, FileSlices> {
  /** Where the very first run starts in the logs that are there. */
  public enum Start {
    BEGINNING,
    END
  }

  /** Which logs, and how much to a transaction. */
  public record Settings(
      @Doc("The logs, rotated names included, such as /var/log/nginx/access.log*.") Glob path,
      @Doc(STREAMS_DOC) @Nullable List<String> streams,
      @Doc(
              "A transaction ends at the first record past this size. A compressed file is never"
                  + " split: the rest of it goes into one transaction.")
          @Positive
          @Default("64MiB")
          ByteSize batchSize,
      @Doc(
              "How long a log must be unchanged before its last record counts as complete. A run"
                  + " waits up to five seconds for that.")
          @Default("2s")
          Duration settle,
      @Doc("With `end`, the first run skips what the logs already hold.") @Default("beginning")
          Start start,
      @Doc(MAX_EXPANSION_DOC) @Positive @Default(DEFAULT_MAX_EXPANSION) int maxExpansion)
      implements GlobSettings {
    public Settings {
      FileStreamSettings.requireConsistent(path.namesStreams(), streams, null);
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
  public boolean tellsBacklog() {
    return true;
  }

  @Override
  public Coordinator<FileSlices> create(Settings settings, CoordinatorContext context) {
    StreamSettings streams = context.streams();
    if (streams.complete() || streams.byName().keySet().stream().anyMatch(streams::isComplete)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "the coordinator \"tail\" reads only what is new in a log, so its batches cannot be"
              + " \"complete\"",
          "leave \"complete\" out, or read whole files with the coordinator \"files\"");
    }
    return new TailCoordinator(settings, context);
  }

  @Override
  public List<Path> localPaths(Settings settings, Path pipelineFolder) {
    return List.of(pipelineFolder.resolve(settings.path().base()));
  }
}
