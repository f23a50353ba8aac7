/** Converts text to exactly typed column chunks, or says why a record is bad. */
@NullMarked
package dev.txn.engine.rows;

import org.jspecify.annotations.NullMarked;
