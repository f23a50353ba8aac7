/** Writes files: the committer {@code files}. */
@NullMarked
package dev.txn.plugins.files.output;

import org.jspecify.annotations.NullMarked;
