/** The key-value store under the log. Only this package uses RocksDB. */
@NullMarked
package dev.txn.engine.log.storage;

import org.jspecify.annotations.NullMarked;
