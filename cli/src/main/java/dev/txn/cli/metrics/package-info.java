/** Writes the file of {@code --metrics}. */
@NullMarked
package dev.txn.cli.metrics;

import org.jspecify.annotations.NullMarked;
