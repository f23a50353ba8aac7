/** The format {@code jsonl}. */
@NullMarked
package dev.txn.plugins.formats.json;

import org.jspecify.annotations.NullMarked;
