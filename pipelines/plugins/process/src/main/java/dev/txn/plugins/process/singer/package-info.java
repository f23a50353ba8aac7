/** The emitter {@code singer}, which reads the messages of a Singer tap. */
@NullMarked
package dev.txn.plugins.process.singer;

import org.jspecify.annotations.NullMarked;
