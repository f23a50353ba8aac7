/** Compares the rows that a keyed output holds with those that its query gives. */
@NullMarked
package dev.txn.engine.sql.compare;

import org.jspecify.annotations.NullMarked;
