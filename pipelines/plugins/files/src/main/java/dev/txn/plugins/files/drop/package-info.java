/** The coordinator {@code files}, for folders into which whole files are dropped. */
@NullMarked
package dev.txn.plugins.files.drop;

import org.jspecify.annotations.NullMarked;
