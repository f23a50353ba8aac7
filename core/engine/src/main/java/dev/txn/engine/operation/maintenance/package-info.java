/** The commands that handle the state folder as a whole: backup, restore and prune. */
@NullMarked
package dev.txn.engine.operation.maintenance;

import org.jspecify.annotations.NullMarked;
