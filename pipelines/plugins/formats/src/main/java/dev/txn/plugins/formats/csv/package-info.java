/** The format {@code csv}. */
@NullMarked
package dev.txn.plugins.formats.csv;

import org.jspecify.annotations.NullMarked;
