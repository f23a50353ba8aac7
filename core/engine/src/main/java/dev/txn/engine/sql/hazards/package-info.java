/**
 * Searches the parsed queries for SQL that may give different rows in a replay, and for totals that
 * would be wrong across transactions.
 */
@NullMarked
package dev.txn.engine.sql.hazards;

import org.jspecify.annotations.NullMarked;
