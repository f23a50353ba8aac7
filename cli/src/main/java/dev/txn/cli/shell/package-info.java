/**
 * {@code txn shell}. Each statement is an ordinary command, which opens and closes the state, so
 * the shell itself holds no lock.
 */
@NullMarked
package dev.txn.cli.shell;

import org.jspecify.annotations.NullMarked;
