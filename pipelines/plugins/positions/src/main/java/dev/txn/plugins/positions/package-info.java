/**
 * Coordinators that count positions, and look at no source: {@code sequence} and {@code cursor}.
 */
@NullMarked
package dev.txn.plugins.positions;

import org.jspecify.annotations.NullMarked;
