package dev.txn.engine.log;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Why the last run failed. A run that succeeds erases it. */
public record RunFailure(Instant at, String message, @Nullable String hint) {}
