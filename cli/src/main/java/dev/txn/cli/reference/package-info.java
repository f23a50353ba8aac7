/** txn's commands and plugins, described for people and for shells. */
@NullMarked
package dev.txn.cli.reference;

import org.jspecify.annotations.NullMarked;
