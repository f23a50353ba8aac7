/**
 * Implements {@code txn init}. It lies outside the engine because it has to know the plugins by
 * name.
 */
@NullMarked
package dev.txn.cli.init;

import org.jspecify.annotations.NullMarked;
