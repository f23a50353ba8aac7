/**
 * The {@code txn} command. It parses arguments, calls an operation, and renders the record that
 * comes back.
 */
@NullMarked
package dev.txn.cli;

import org.jspecify.annotations.NullMarked;
