/**
 * The format {@code xlsx}, as in ECMA-376. Commons Compress reads the zip and the JDK parses the
 * XML. The cells are read here, since the workbook libraries hold all shared strings in memory.
 */
@NullMarked
package dev.txn.plugins.formats.xlsx;

import org.jspecify.annotations.NullMarked;
