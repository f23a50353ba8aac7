/** The coordinator and the emitters that read objects. */
@NullMarked
package dev.txn.plugins.s3.source;

import org.jspecify.annotations.NullMarked;
