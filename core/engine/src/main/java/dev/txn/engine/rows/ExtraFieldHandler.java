package dev.txn.engine.rows;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.FieldKind;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of the fields that no column names. */
public interface ExtraFieldHandler {
  ExtraFieldHandler IGNORED = (name, kind, utf8, from, to) -> {};

  void accept(String name, FieldKind kind, byte[] utf8, int from, int to);

  /** Ends the current row. It is called whether or not the row had extra fields. */
  default void endRow(String source, long line) {}

  /**
   * A handler that fails the transaction at the first extra field, whatever {@code on_bad_record}
   * says.
   */
  static ExtraFieldHandler failing() {
    return new ExtraFieldHandler() {
      private @Nullable String first;

      @Override
      public void accept(String name, FieldKind kind, byte[] utf8, int from, int to) {
        first = requireNonNullElse(first, name);
      }

      @Override
      public void endRow(String source, long line) {
        if (first != null) {
          throw extraFieldError(source + ":" + line, first);
        }
      }
    };
  }

  static TxnException extraFieldError(String place, String field) {
    return new TxnException(
        ErrorCode.COLUMN_MISMATCH,
        place + ": no column takes the field \"" + field + "\", and extra_columns is fail",
        "declare it, or set \"extra_columns\" to add or ignore; then run the same command again");
  }
}
