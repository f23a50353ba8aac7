package dev.txn.api.source;

/**
 * Metadata for a source that is read from a position which only the source understands.
 *
 * @param from where the batch starts
 * @param to where the next one starts. It is planned equal to {@code from}, and the emitter moves
 *     it
 */
public record Cursor(String from, String to) {}
