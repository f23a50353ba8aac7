/** Holds the connection, and each database's statements, errors and catalog. */
@NullMarked
package dev.txn.plugins.jdbc.sql;

import org.jspecify.annotations.NullMarked;
