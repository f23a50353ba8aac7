/** The coordinator {@code files}, for folders into which whole files are dropped. */
@NullMarked
package dev.txn.plugins.files.folder;

import org.jspecify.annotations.NullMarked;
