/** Turns records into JSON and back, for the state and for reports. */
@NullMarked
package dev.txn.engine.support.json;

import org.jspecify.annotations.NullMarked;
