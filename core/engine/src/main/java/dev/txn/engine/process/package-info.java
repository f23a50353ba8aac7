/** The contract between the loop and whatever runs its attempts. */
@NullMarked
package dev.txn.engine.process;

import org.jspecify.annotations.NullMarked;
