/**
 * Connections, and all that differs between databases. Values cross as text, in one spelling for
 * every database.
 */
@NullMarked
package dev.txn.plugins.jdbc.sql;

import org.jspecify.annotations.NullMarked;
