/** Drops kept input, undo and dedupe keys once they have expired. */
@NullMarked
package dev.txn.engine.retention;

import org.jspecify.annotations.NullMarked;
