/**
 * What commands share: finding the pipeline, opening its state and outputs, and planning without
 * writing.
 */
@NullMarked
package dev.txn.engine.operation.session;

import org.jspecify.annotations.NullMarked;
