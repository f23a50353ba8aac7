package dev.txn.engine.model;

import dev.txn.api.output.ResultColumn;
import java.util.List;

/**
 * The rows of a {@code state} output.
 *
 * @param id what they are stored under, so that renaming the output moves none
 * @param columns in the order of a row's values. A row lacks those that were added after its last
 *     change
 */
public record StateTable(String id, List<ResultColumn> columns, long rows) {}
