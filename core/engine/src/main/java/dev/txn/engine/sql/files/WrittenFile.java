package dev.txn.engine.sql.files;

import dev.txn.api.output.RowFile;

/** A file that an output's query has filled with at least one row. */
public record WrittenFile(RowFile file, long rows) {}
