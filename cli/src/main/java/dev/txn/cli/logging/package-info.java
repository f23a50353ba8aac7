/**
 * Shows the log lines of txn and its libraries, for {@code --verbose} and {@code TXN_LOG}. SLF4J
 * passes its lines to java.util.logging, which PostgreSQL's driver uses directly.
 */
@NullMarked
package dev.txn.cli.logging;

import org.jspecify.annotations.NullMarked;
