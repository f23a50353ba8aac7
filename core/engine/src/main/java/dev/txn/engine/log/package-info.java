/** The transaction log: what is stored under which key, and each change as one atomic write. */
@NullMarked
package dev.txn.engine.log;

import org.jspecify.annotations.NullMarked;
