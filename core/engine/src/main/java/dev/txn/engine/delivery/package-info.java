/** Delivers prepared rows to the outputs, each by a compare-and-set on its mark. */
@NullMarked
package dev.txn.engine.delivery;

import org.jspecify.annotations.NullMarked;
