/** The commands that change finished transactions: replay, rewind, skip and adopt. */
@NullMarked
package dev.txn.engine.operation.repair;

import org.jspecify.annotations.NullMarked;
