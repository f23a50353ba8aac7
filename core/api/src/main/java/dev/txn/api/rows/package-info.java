/** Typed rows, and the formats that make them from bytes. */
@NullMarked
package dev.txn.api.rows;

import org.jspecify.annotations.NullMarked;
