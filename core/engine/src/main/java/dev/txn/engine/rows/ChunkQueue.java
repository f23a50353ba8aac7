package dev.txn.engine.rows;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries chunks from the thread that decodes them to the SQL that reads them. */
public final class ChunkQueue {
  /** Enough chunks to keep both threads busy. The bound keeps a large file out of memory. */
  private static final int CAPACITY = 8;

  private final Deque<Chunk> chunks = new ArrayDeque<>();
  private boolean ended;
  private boolean readerDone;
  private boolean aborted;

  /** A finished queue of chunks that are all in memory already. */
  public static ChunkQueue of(List<Chunk> all) {
    ChunkQueue queue = new ChunkQueue();
    queue.chunks.addAll(all);
    queue.end();
    return queue;
  }

  /**
   * Adds a chunk, once there is room. If the SQL has read all that it wants, the chunk is dropped.
   */
  public synchronized void put(Chunk chunk) {
    while (chunks.size() == CAPACITY && !aborted) {
      await();
    }
    throwIfAborted();
    if (!readerDone) {
      chunks.add(chunk);
      notifyAll();
    }
  }

  /** The next chunk, or null once the whole batch has been taken. */
  public synchronized @Nullable Chunk take() {
    while (chunks.isEmpty() && !ended && !aborted) {
      await();
    }
    throwIfAborted();
    notifyAll();
    return chunks.poll();
  }

  /** Marks the batch as complete. The SQL sees the end of its input only after this call. */
  public synchronized void end() {
    ended = true;
    notifyAll();
  }

  /**
   * Drops all queued and later chunks, since the SQL reads no more. The emitter still runs to its
   * end.
   */
  public synchronized void stopTaking() {
    readerDone = true;
    chunks.clear();
    notifyAll();
  }

  /** Aborts the queue, so that {@link #put} and {@link #take} both throw. */
  public synchronized void abort() {
    aborted = true;
    notifyAll();
  }

  public synchronized boolean isAborted() {
    return aborted;
  }

  public synchronized void throwIfAborted() {
    if (aborted) {
      throw new TxnException(ErrorCode.TEMPORARY_FAILURE, "the attempt was broken off");
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The loops are in the callers.
  private void await() {
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      abort();
    }
  }
}
