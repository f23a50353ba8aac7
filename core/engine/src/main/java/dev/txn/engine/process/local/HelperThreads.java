package dev.txn.engine.process.local;

import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;

/**
 * The threads on which an attempt runs its SQL, and digests its input, beside the emitter.
 *
 * @param isCoreFree whether so few attempts are running that one more thread would speed one up
 */
record HelperThreads(ExecutorService pool, BooleanSupplier isCoreFree) {}
