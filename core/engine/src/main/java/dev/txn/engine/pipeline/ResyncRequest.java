package dev.txn.engine.pipeline;

import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Asks the source for all the rows of some streams.
 *
 * @param streams whether a stream is wanted, by its name. The unnamed stream is ""
 * @param compared the outputs whose rows are only compared, and never delivered; null in a resync
 *     that writes
 */
public record ResyncRequest(Predicate<String> streams, @Nullable Set<String> compared) {}
