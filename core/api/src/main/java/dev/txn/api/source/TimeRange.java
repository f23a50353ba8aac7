package dev.txn.api.source;

import java.time.Instant;
import java.time.ZoneId;

/**
 * Metadata for the time from {@code from} up to, but not including, {@code to}. SQL sees these as
 * {@code txn_from()} and {@code txn_to()}.
 *
 * @param zone the time zone whose calendar set the window's bounds
 */
public record TimeRange(Instant from, Instant to, ZoneId zone) {}
