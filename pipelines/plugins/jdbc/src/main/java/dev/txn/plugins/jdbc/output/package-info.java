/** The committer {@code jdbc}. */
@NullMarked
package dev.txn.plugins.jdbc.output;

import org.jspecify.annotations.NullMarked;
