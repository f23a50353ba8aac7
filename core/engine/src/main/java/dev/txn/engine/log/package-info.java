/** The state folder and the transaction log in it. Only this package uses RocksDB. */
@NullMarked
package dev.txn.engine.log;

import org.jspecify.annotations.NullMarked;
