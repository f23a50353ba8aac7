package dev.txn.engine.rows;

import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.support.Secrets;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link ChunkWriter} needs to know of the pipeline and the transaction.
 *
 * @param clock the transaction's clock; null for a lookup
 */
public record DecodeOptions(
    ColumnRules rules, int maxRecordBytes, Secrets secrets, @Nullable Instant clock) {
  public static DecodeOptions of(Pipeline pipeline, Instant clock) {
    return new DecodeOptions(
        pipeline.source().columns(),
        (int) pipeline.policy().maxRecord().bytes(),
        pipeline.secrets(),
        clock);
  }
}
