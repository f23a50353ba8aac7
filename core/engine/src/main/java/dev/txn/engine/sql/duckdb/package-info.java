/**
 * The connection to DuckDB, its types, and the building of SQL text. Only this package uses its
 * driver.
 */
@NullMarked
package dev.txn.engine.sql.duckdb;

import org.jspecify.annotations.NullMarked;
