/** Makes requests to an S3 store, for its source and its output. */
@NullMarked
package dev.txn.plugins.s3.client;

import org.jspecify.annotations.NullMarked;
