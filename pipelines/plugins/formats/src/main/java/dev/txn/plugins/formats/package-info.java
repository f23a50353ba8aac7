/**
 * The formats {@code jsonl}, {@code csv} and {@code lines}. They find fields; the engine types
 * them.
 */
@NullMarked
package dev.txn.plugins.formats;

import org.jspecify.annotations.NullMarked;
