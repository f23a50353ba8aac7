/**
 * What runs among Spark's classes. It uses only those and the JDK, so that no library of txn's
 * meets another version of itself, and it passes orders and results on as text that it does not
 * read.
 */
@NullMarked
package dev.txn.spark.bridge;

import org.jspecify.annotations.NullMarked;
