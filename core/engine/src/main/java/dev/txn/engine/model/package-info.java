/**
 * The plain data that the log stores: transactions, their statuses, and what each output got. The
 * components of these records are the format of the state.
 */
@NullMarked
package dev.txn.engine.model;

import org.jspecify.annotations.NullMarked;
