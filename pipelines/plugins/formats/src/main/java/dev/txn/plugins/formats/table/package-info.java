/** What the formats {@code csv} and {@code xlsx} share: titles, headers and footers. */
@NullMarked
package dev.txn.plugins.formats.table;

import org.jspecify.annotations.NullMarked;
