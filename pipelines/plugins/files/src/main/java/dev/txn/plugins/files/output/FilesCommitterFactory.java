package dev.txn.plugins.files.output;

import dev.txn.api.Plugin;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import java.nio.file.Path;
import java.util.Optional;

/** The committer {@code files}. */
@Plugin(name = "files", summary = "Writes one file for each transaction into a folder.")
public final class FilesCommitterFactory
    implements CommitterFactory<FilesCommitterFactory.Settings> {
  /** Where the files go, and how they are encoded. */
  public record Settings(
      @Doc("The folder to write to.") Path path,
      @Doc("jsonl, csv or parquet.") @Default("jsonl") Encoding format) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return settings.format();
  }

  @Override
  public Optional<String> destination(Settings settings) {
    return Optional.of(settings.path().toString());
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    return new FilesCommitter(settings.path(), context.pipelineName());
  }
}
