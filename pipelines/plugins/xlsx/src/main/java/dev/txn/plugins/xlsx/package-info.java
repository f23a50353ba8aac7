/**
 * The format {@code xlsx}, as in ECMA-376. Apache POI reads the package, the list of sheets and the
 * styles. The cells are read here; {@link dev.txn.plugins.xlsx.SheetReader} says why.
 */
@NullMarked
package dev.txn.plugins.xlsx;

import org.jspecify.annotations.NullMarked;
