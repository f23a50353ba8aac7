package dev.txn.engine.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Why the last run failed, or the first difference that it found. A run with neither erases it. */
public record RunFailure(Instant at, String message, @Nullable String hint) {}
