/** Runs attempts in this process: the emitter, decoding, dedupe and SQL. */
@NullMarked
package dev.txn.engine.process.local;

import org.jspecify.annotations.NullMarked;
