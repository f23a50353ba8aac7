/** The commands that only look, one class each. They take no lock and change nothing. */
@NullMarked
package dev.txn.engine.operation.inspect;

import org.jspecify.annotations.NullMarked;
