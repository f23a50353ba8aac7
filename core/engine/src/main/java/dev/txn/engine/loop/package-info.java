/**
 * Takes transactions from planned to committed: plan, attempt, prepare, commit, clean up. One
 * thread runs it.
 */
@NullMarked
package dev.txn.engine.loop;

import org.jspecify.annotations.NullMarked;
