/**
 * Finds SQL that may not replay alike, and totals that would not add up, from the parsed queries.
 */
@NullMarked
package dev.txn.engine.sql.hazards;

import org.jspecify.annotations.NullMarked;
