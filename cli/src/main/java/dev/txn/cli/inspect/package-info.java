/** What {@code txn inspect} has found, for people. */
@NullMarked
package dev.txn.cli.inspect;

import org.jspecify.annotations.NullMarked;
