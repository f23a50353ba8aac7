/** Reads the catalog and the rows of a source database, in one consistent view. */
@NullMarked
package dev.txn.plugins.jdbc.snapshot;

import org.jspecify.annotations.NullMarked;
