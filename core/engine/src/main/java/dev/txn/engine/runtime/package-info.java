/**
 * What every step of one command shares: the clock, the stop flag, retries and the listener. They
 * are passed in, so that a simulation can own them.
 */
@NullMarked
package dev.txn.engine.runtime;

import org.jspecify.annotations.NullMarked;
