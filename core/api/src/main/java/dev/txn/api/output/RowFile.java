package dev.txn.api.output;

import java.nio.file.Path;

/** A local file of rows. */
public record RowFile(Path path, Encoding encoding) {}
