package dev.txn.plugins.files.output;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import java.util.List;

/**
 * What the committers of folders and of buckets have in common: the engine stages the rows as the
 * very files that they publish.
 *
 * @param <S> the settings
 */
public abstract class FileFormatCommitterFactory<S extends Record & FileFormatSettings>
    implements CommitterFactory<S> {
  @Override
  public Encoding staging(S settings) {
    return settings.format();
  }

  @Override
  public FileLayout layout(S settings) {
    return new FileLayout(
        settings.compression(),
        requireNonNullElse(settings.partitionBy(), List.of()),
        settings.spreadsheetSafe());
  }
}
