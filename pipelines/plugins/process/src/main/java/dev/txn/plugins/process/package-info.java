/** Programs as sources and destinations: {@code exec} and {@code singer}; and standard output. */
@NullMarked
package dev.txn.plugins.process;

import org.jspecify.annotations.NullMarked;
