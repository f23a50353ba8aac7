/** HTTP as a source, with paging, and as a destination. */
@NullMarked
package dev.txn.plugins.http;

import org.jspecify.annotations.NullMarked;
