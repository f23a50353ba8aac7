/**
 * Provides a second {@link dev.txn.engine.process.Processor}, which runs each attempt as a Spark
 * task. This package is txn's side: it runs in the command, and in an isolated class loader on each
 * executor. Only {@link dev.txn.spark.bridge} uses Spark's classes.
 */
@NullMarked
package dev.txn.spark;

import org.jspecify.annotations.NullMarked;
