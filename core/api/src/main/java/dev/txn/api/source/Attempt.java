package dev.txn.api.source;

/**
 * One try at a transaction.
 *
 * @param txid the transaction, from 1
 * @param number from 1, and higher at each retry, also across runs. A replay has the number after
 *     the last attempt
 */
public record Attempt(long txid, int number) {}
