/** Renders the report of {@code txn inspect} as text. */
@NullMarked
package dev.txn.cli.inspect;

import org.jspecify.annotations.NullMarked;
