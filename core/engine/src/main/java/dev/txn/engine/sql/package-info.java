/**
 * Runs a pipeline's SQL and encodes its results. Only this package and its subpackages use DuckDB.
 */
@NullMarked
package dev.txn.engine.sql;

import org.jspecify.annotations.NullMarked;
