package dev.txn.engine.log;

import dev.txn.engine.pipeline.Definition;
import java.util.List;

/**
 * The decision about a transaction: what went in, and what each output gets.
 *
 * @param definition the key of the {@link Definition} that was used, which has the columns
 * @param folder the name of the folder in {@link Staging} that holds the files until it is finished
 */
public record Prepared(
    BatchInput input, String definition, String folder, List<OutputRecord> outputs) {
  Prepared withOutputs(List<OutputRecord> changed) {
    return new Prepared(input, definition, folder, changed);
  }
}
