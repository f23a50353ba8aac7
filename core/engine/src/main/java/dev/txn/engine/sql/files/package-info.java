/** Writes, reads, digests and compares files of rows. */
@NullMarked
package dev.txn.engine.sql.files;

import org.jspecify.annotations.NullMarked;
