package dev.txn.plugins.files.output;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Plugin;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Compression;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The committer {@code files}. */
@Plugin(
    name = "files",
    summary = "Writes one file for each transaction, or each of its partitions, into a folder.")
public final class FilesCommitterFactory
    implements CommitterFactory<FilesCommitterFactory.Settings> {
  /** Where the files go, and how they are written. */
  public record Settings(
      @Doc("The folder to write to.") Path path,
      @Doc("jsonl, csv or parquet.") @Default("jsonl") Encoding format,
      @Doc("none, gzip or zstd; for Parquet also snappy, which is its default.")
          @Nullable Compression compression,
      @Doc("Columns whose values each get a folder, such as day=2026-01-31.")
          @Nullable List<String> partitionBy,
      @Doc("Puts ' before CSV text that a spreadsheet would take for a formula or a number.")
          @Default("false")
          boolean spreadsheetSafe) {
    public Settings {
      if (compression == Compression.SNAPPY && format != Encoding.PARQUET) {
        throw new SettingException("compression", "snappy is only for Parquet", "use gzip or zstd");
      } else if (spreadsheetSafe && format != Encoding.CSV) {
        throw new SettingException(
            "spreadsheet_safe",
            "\"spreadsheet_safe\" is only for CSV",
            "set \"format: csv\", or leave it out");
      } else if (partitionBy != null
          && partitionBy.stream().map(name -> name.toLowerCase(Locale.ROOT)).distinct().count()
              < partitionBy.size()) {
        throw new SettingException(
            "partition_by", "\"partition_by\" names a column twice", "name each once");
      }
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return settings.format();
  }

  @Override
  public FileLayout layout(Settings settings) {
    return new FileLayout(
        settings.compression(),
        requireNonNullElse(settings.partitionBy(), List.of()),
        settings.spreadsheetSafe());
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
