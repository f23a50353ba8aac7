package dev.txn.engine.log;

import java.util.List;

/**
 * The result of one output's query.
 *
 * @param digest of the rows, whatever their order
 * @param files none if there are no rows
 */
public record StagedOutput(String name, long rows, String digest, List<StagedFile> files) {}
