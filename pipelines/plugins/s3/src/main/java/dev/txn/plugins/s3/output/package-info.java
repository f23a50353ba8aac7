/** The output that writes objects. */
@NullMarked
package dev.txn.plugins.s3.output;

import org.jspecify.annotations.NullMarked;
