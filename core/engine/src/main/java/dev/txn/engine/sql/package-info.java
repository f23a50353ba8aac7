/** The SQL of a pipeline, and the encoding of its results. Only this package uses DuckDB. */
@NullMarked
package dev.txn.engine.sql;

import org.jspecify.annotations.NullMarked;
