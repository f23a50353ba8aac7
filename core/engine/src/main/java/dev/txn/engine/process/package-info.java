/**
 * Attempts: from metadata, through the emitter and the SQL, to staged files. Nothing here touches
 * the log.
 */
@NullMarked
package dev.txn.engine.process;

import org.jspecify.annotations.NullMarked;
