/**
 * Holds the connection and everything that differs between databases. Values are read and written
 * as text, in one notation for every database.
 */
@NullMarked
package dev.txn.plugins.jdbc.sql;

import org.jspecify.annotations.NullMarked;
