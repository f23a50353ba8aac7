package dev.txn.engine.model;

import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.statedir.StagingFolder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The decision about a transaction: what went in, and what each output gets.
 *
 * @param definition the key of the {@link Definition} that was used
 * @param columns the key of the columns that were used, if any of them is a guess; otherwise null
 * @param folder the name of the folder in {@link StagingFolder} that holds the files until it is
 *     finished
 */
public record Prepared(
    BatchInput input,
    String definition,
    @Nullable String columns,
    String folder,
    List<OutputShare> outputs) {
  Prepared withOutputs(List<OutputShare> changed) {
    return new Prepared(input, definition, columns, folder, changed);
  }
}
