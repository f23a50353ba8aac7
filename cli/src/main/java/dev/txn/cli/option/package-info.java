/** The options that several commands share. */
@NullMarked
package dev.txn.cli.option;

import org.jspecify.annotations.NullMarked;
