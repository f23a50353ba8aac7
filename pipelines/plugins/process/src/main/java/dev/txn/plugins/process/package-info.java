/** Plugins that speak through pipes: the emitter {@code exec} and the committer {@code stdout}. */
@NullMarked
package dev.txn.plugins.process;

import org.jspecify.annotations.NullMarked;
