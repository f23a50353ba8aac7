/** The commands {@code txn verify --source} and {@code txn resync}. */
@NullMarked
package dev.txn.engine.operation.proof;

import org.jspecify.annotations.NullMarked;
