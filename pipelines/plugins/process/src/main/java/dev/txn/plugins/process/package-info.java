/** Programs as sources and destinations, and standard output. */
@NullMarked
package dev.txn.plugins.process;

import org.jspecify.annotations.NullMarked;
