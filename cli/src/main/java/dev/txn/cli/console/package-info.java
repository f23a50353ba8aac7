/**
 * Connects a command to its process (streams, terminal, signals and exit code), and prints its
 * messages as text or JSON.
 */
@NullMarked
package dev.txn.cli.console;

import org.jspecify.annotations.NullMarked;
