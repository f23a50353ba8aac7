/** The state folder: its lock, and the files that lie beside the log. */
@NullMarked
package dev.txn.engine.statedir;

import org.jspecify.annotations.NullMarked;
