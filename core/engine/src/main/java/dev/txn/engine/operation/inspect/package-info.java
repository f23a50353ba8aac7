/** The read-only commands, one class each. They take no lock and change nothing. */
@NullMarked
package dev.txn.engine.operation.inspect;

import org.jspecify.annotations.NullMarked;
