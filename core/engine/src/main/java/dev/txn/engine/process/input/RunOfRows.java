package dev.txn.engine.process.input;

import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import dev.txn.engine.model.BatchInput;
import java.io.IOException;

/** A {@link RowWriter} that digests what an emitter writes. */
public interface RunOfRows extends RowWriter {
  /** Ends the run, and describes it as a part of the batch. */
  BatchInput.Part finish(String name) throws IOException;

  // New columns would need the record itself, and an emitter of rows gives only values.
  @Override
  default boolean wantsExtraFields() {
    return false;
  }

  @Override
  default void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {}
}
