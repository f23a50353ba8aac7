package dev.txn.api.source;

/**
 * Metadata for the numbers from {@code from} up to, but not including, {@code to}. SQL sees them as
 * {@code txn_from()} and {@code txn_to()}.
 */
public record NumberRange(long from, long to) {}
