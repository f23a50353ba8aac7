package dev.txn.plugins.files.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.settings.StreamPlaceholder;
import java.util.List;

/**
 * What the committers of folders and of buckets have in common: the engine stages the rows as the
 * very files that they publish.
 *
 * @param <S> the settings
 */
public abstract class FileFormatCommitterFactory<S extends Record & FileFormatSettings>
    implements CommitterFactory<S> {
  private static final int MAX_NAME_BYTES = 255;
  private static final String LEAVE_OUT_HINT =
      "rename the stream at its source, or leave it out with \"streams\" in this output";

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

  @Override
  public boolean canRemoveRows(S settings) {
    return true;
  }

  /** Puts a stream's name into a template's path, where it stays within one folder's name. */
  protected static String fillPath(String template, String stream) {
    String name = StreamPlaceholder.asFileName(stream);
    if (!UTF_8.newEncoder().canEncode(stream)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "the name of the stream \""
              + stream
              + "\" is not valid Unicode, so no folder can have it",
          LEAVE_OUT_HINT);
    }
    for (String part : template.split("/", -1)) {
      int bytes = StreamPlaceholder.fill(part, name).getBytes(UTF_8).length;
      if (StreamPlaceholder.isIn(part) && bytes > MAX_NAME_BYTES) {
        throw new TxnException(
            ErrorCode.LIMIT_EXCEEDED,
            "the folder for the stream \""
                + stream
                + "\" would have a name of "
                + bytes
                + " bytes, and file systems allow "
                + MAX_NAME_BYTES,
            LEAVE_OUT_HINT);
      }
    }
    return StreamPlaceholder.fill(template, name);
  }
}
