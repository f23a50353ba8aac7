/** Kafka topics as sources, by ranges of offsets, and as destinations, by Kafka's transactions. */
@NullMarked
package dev.txn.plugins.kafka;

import org.jspecify.annotations.NullMarked;
