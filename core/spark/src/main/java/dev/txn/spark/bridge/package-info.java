/**
 * The code that runs in Spark's class loader. It uses only Spark's classes and the JDK, so that
 * none of txn's libraries meets another version of itself. It passes messages and results on as
 * opaque text.
 */
@NullMarked
package dev.txn.spark.bridge;

import org.jspecify.annotations.NullMarked;
