/** Loads staged rows into a table exactly, and finds the rows that the table refuses. */
@NullMarked
package dev.txn.plugins.jdbc.load;

import org.jspecify.annotations.NullMarked;
