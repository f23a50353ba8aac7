/** Finds the new rows of a table by its cursor, and remembers the recent ones that were read. */
@NullMarked
package dev.txn.plugins.jdbc.window;

import org.jspecify.annotations.NullMarked;
