package dev.txn.cli;

import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** What the command gets from whoever starts it. */
record Invocation(
    Path workingFolder,
    Map<String, String> environment,
    OutputStream out,
    OutputStream err,
    BooleanSupplier stopRequested) {}
