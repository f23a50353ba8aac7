/**
 * Maps between txn's types and those of each database, and refuses values that a database would
 * change. Values are read and written as text, in one notation for every database.
 */
@NullMarked
package dev.txn.plugins.jdbc.types;

import org.jspecify.annotations.NullMarked;
