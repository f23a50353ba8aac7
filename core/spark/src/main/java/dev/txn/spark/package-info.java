/**
 * A second {@link dev.txn.engine.process.Processor}, which runs each attempt as a Spark task. This
 * package is txn's own side, in the command and in a class loader on each executor. Only {@link
 * dev.txn.spark.bridge} sees Spark.
 */
@NullMarked
package dev.txn.spark;

import org.jspecify.annotations.NullMarked;
