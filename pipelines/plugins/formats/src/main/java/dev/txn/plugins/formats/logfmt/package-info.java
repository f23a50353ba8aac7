/** The format {@code logfmt}. */
@NullMarked
package dev.txn.plugins.formats.logfmt;

import org.jspecify.annotations.NullMarked;
