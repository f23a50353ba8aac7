/**
 * Formats the text that the commands print, and that they write to files: numbers, tables and
 * escapes.
 */
@NullMarked
package dev.txn.cli.text;

import org.jspecify.annotations.NullMarked;
