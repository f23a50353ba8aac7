/**
 * The writing side. Every output is a {@link dev.txn.api.output.Committer}, and each further
 * ability is a further interface: {@link dev.txn.api.output.MarkingCommitter} makes it
 * exactly-once, and {@link dev.txn.api.output.ReadableCommitter} lets a replay see what it has.
 */
@NullMarked
package dev.txn.api.output;

import org.jspecify.annotations.NullMarked;
