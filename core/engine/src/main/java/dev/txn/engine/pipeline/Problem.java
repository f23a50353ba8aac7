package dev.txn.engine.pipeline;

import org.jspecify.annotations.Nullable;

/** Something wrong with the pipeline file. */
public record Problem(Place place, String message, @Nullable String hint) {}
