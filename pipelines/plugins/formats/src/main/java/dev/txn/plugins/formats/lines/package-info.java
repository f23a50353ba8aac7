/** The format {@code lines}. */
@NullMarked
package dev.txn.plugins.formats.lines;

import org.jspecify.annotations.NullMarked;
