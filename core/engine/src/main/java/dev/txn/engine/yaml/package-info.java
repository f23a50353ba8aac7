/**
 * Turns a pipeline file into a {@link dev.txn.engine.pipeline.Pipeline}, or into all that is wrong
 * with it.
 */
@NullMarked
package dev.txn.engine.yaml;

import org.jspecify.annotations.NullMarked;
