/** Parses numbers, times and JSON from text, and refuses whatever would not stay exact. */
@NullMarked
package dev.txn.engine.rows.values;

import org.jspecify.annotations.NullMarked;
