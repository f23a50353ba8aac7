package dev.txn.cli;

import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the command gets from whoever starts it.
 *
 * @param terminal reads a line that the user types; null if nobody is there
 */
record Invocation(
    Path workingFolder,
    Map<String, String> environment,
    OutputStream out,
    OutputStream err,
    BooleanSupplier stopRequested,
    @Nullable Supplier<@Nullable String> terminal,
    boolean errIsTerminal) {}
