/**
 * The coordinator and the output {@code files}, for a {@code path} that starts with {@code s3://}.
 */
@NullMarked
package dev.txn.plugins.s3;

import org.jspecify.annotations.NullMarked;
