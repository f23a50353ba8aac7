/** One class for each command, which parses its arguments and prints its result. */
@NullMarked
package dev.txn.cli.command;

import org.jspecify.annotations.NullMarked;
