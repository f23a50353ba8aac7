package dev.txn.api.output;

import java.util.UUID;

/**
 * What a destination keeps of its newest delivery. A committer stores it and compares it whole.
 *
 * @param pipeline the id that the pipeline drew when its state was created
 * @param highestTxid the highest txid that had been issued, which may be above the one delivered
 * @param delivery drawn when the transaction is prepared, and anew for each replay
 */
public record Mark(UUID pipeline, long highestTxid, UUID delivery) {}
