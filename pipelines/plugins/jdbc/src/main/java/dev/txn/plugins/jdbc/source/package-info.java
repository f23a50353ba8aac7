/** The coordinator and the emitter {@code jdbc}. */
@NullMarked
package dev.txn.plugins.jdbc.source;

import org.jspecify.annotations.NullMarked;
