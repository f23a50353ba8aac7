package dev.txn.engine.model;

import dev.txn.api.output.ResultColumn;
import java.util.List;

/**
 * Describes the table that holds the rows of a {@code state} output.
 *
 * @param id the id that the rows are stored under, so that renaming the output moves no rows
 * @param columns in the order of a row's values. A row has no values for columns that were added
 *     after its last change
 */
public record StateTable(String id, List<ResultColumn> columns, long rows) {}
