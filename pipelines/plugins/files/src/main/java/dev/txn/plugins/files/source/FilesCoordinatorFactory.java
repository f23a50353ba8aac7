package dev.txn.plugins.files.source;

import dev.txn.api.Plugin;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import java.time.Duration;

/** The coordinator {@code files}. */
@Plugin(name = "files", summary = "Whole files that match a glob, each once, in name order.")
public final class FilesCoordinatorFactory
    implements CoordinatorFactory<FilesCoordinatorFactory.Settings, FileSlices> {
  /** Which files, and how many to a transaction. */
  public record Settings(
      @Doc("The files to read, such as in/*.jsonl.") Glob path,
      @Doc("The most bytes on disk in one transaction. A larger file is one by itself.")
          @Positive
          @Default("64MiB")
          ByteSize batchSize,
      @Doc("The most files in one transaction.") @Positive @Default("1000") int batchFiles,
      @Doc("How long a file must be unchanged before it is read.") @Default("2s")
          Duration settle) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<FileSlices> metadata() {
    return FileSlices.class;
  }

  @Override
  public Coordinator<FileSlices> create(Settings settings, CoordinatorContext context) {
    return new FilesCoordinator(settings, context);
  }
}
