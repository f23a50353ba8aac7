/** Exact values: from text to typed column chunks, or to the reason why a record is bad. */
@NullMarked
package dev.txn.engine.rows;

import org.jspecify.annotations.NullMarked;
