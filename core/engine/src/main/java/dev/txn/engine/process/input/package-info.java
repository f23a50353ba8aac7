/** Digests what an emitter gives, keeps it, and emits it again for a replay. */
@NullMarked
package dev.txn.engine.process.input;

import org.jspecify.annotations.NullMarked;
