package dev.txn.api.source;

import java.time.Instant;
import java.time.ZoneId;

/**
 * Metadata for the time from {@code from} up to, but not including, {@code to}. SQL sees these as
 * {@code txn_from()} and {@code txn_to()}.
 *
 * @param zone whose calendar the window was cut by
 */
public record TimeRange(Instant from, Instant to, ZoneId zone) {}
