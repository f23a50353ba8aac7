/**
 * Coordinators that count positions and read no source: {@code sequence}, {@code window} and {@code
 * cursor}.
 */
@NullMarked
package dev.txn.plugins.positions;

import org.jspecify.annotations.NullMarked;
