/** Finds plugins, and pairs each with its settings. Past this package, metadata is plain JSON. */
@NullMarked
package dev.txn.engine.plugin;

import org.jspecify.annotations.NullMarked;
