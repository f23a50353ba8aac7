/** What every drop source does, whether its files are dropped into a folder or into a bucket. */
@NullMarked
package dev.txn.plugins.files.drop;

import org.jspecify.annotations.NullMarked;
