/** The output {@code state}: rows that are merged by key, and kept in the log. */
@NullMarked
package dev.txn.engine.keyed;

import org.jspecify.annotations.NullMarked;
