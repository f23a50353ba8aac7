/**
 * The protocol: plan, process, prepare, commit, clean up. One thread runs it, and is given its
 * time, chance, storage and plugins, so that a simulation can drive the very same code.
 */
@NullMarked
package dev.txn.engine.protocol;

import org.jspecify.annotations.NullMarked;
