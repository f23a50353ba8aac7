/** Reads files: the coordinator {@code files}, and an emitter for each format. */
@NullMarked
package dev.txn.plugins.files.source;

import org.jspecify.annotations.NullMarked;
