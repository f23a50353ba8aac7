package dev.txn.engine.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Records why the last run failed, or the first difference that the run found. A run that succeeds
 * and finds no difference erases the record.
 */
public record RunFailure(Instant at, String message, @Nullable String hint) {}
