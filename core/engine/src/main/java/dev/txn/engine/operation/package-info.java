/** What a user can ask for. Each operation is a class that returns a record, and prints nothing. */
@NullMarked
package dev.txn.engine.operation;

import org.jspecify.annotations.NullMarked;
