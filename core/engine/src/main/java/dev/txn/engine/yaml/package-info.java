/**
 * Turns a pipeline file into a {@link dev.txn.engine.pipeline.Pipeline}, or reports all its
 * problems.
 */
@NullMarked
package dev.txn.engine.yaml;

import org.jspecify.annotations.NullMarked;
