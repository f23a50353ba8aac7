/** A pipeline as the engine runs it: checked, with its defaults, and with its plugins chosen. */
@NullMarked
package dev.txn.engine.pipeline;

import org.jspecify.annotations.NullMarked;
