/** Wording that the commands and the files that they write have in common. */
@NullMarked
package dev.txn.cli.text;

import org.jspecify.annotations.NullMarked;
