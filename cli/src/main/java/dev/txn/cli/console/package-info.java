/** What a command gets from its process, and how it speaks to people and scripts. */
@NullMarked
package dev.txn.cli.console;

import org.jspecify.annotations.NullMarked;
