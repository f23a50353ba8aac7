/** The command {@code txn run}. */
@NullMarked
package dev.txn.engine.operation.run;

import org.jspecify.annotations.NullMarked;
