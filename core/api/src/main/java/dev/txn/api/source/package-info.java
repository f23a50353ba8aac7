/**
 * The reading side. A {@link dev.txn.api.source.Coordinator} decides what each transaction holds
 * and describes it as metadata. An {@link dev.txn.api.source.Emitter} turns that metadata into
 * records. The two fit when their metadata types match.
 */
@NullMarked
package dev.txn.api.source;

import org.jspecify.annotations.NullMarked;
