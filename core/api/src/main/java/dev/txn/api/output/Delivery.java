package dev.txn.api.output;

import org.jspecify.annotations.Nullable;

/**
 * One transaction's rows for one output.
 *
 * @param txid the transaction
 * @param expected the mark that the destination must show; null if it must show none
 * @param mark the mark to store with the rows, the same on every retry
 * @param rows the rows
 */
public record Delivery(long txid, @Nullable Mark expected, Mark mark, StagedRows rows) {}
