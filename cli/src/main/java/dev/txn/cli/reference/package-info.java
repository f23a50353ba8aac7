/** Describes txn's plugins as text, and its commands as shell completion scripts. */
@NullMarked
package dev.txn.cli.reference;

import org.jspecify.annotations.NullMarked;
