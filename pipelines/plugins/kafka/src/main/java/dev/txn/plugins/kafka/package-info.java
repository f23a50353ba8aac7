/** Reads Kafka topics by ranges of offsets, and writes to them in Kafka transactions. */
@NullMarked
package dev.txn.plugins.kafka;

import org.jspecify.annotations.NullMarked;
