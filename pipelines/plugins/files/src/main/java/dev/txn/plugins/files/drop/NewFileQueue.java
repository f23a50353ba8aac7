package dev.txn.plugins.files.drop;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.source.InputCompression;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Queues the new files or objects that a scan has found, and hands them out one transaction at a
 * time.
 *
 * @param <F> the type that describes a file or an object
 */
public final class NewFileQueue<F> {
  private final Deque<Waiting<F>> waiting = new ArrayDeque<>();

  private record Waiting<F>(F file, long bytes, boolean isCompressed) {}

  public void add(F file, String name, long bytes) {
    waiting.add(new Waiting<>(file, bytes, InputCompression.hasCompressedName(name)));
  }

  public void clear() {
    waiting.clear();
  }

  public boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Takes as many files as fit both limits, and at least one. */
  public List<F> take(ByteSize batchSize, int batchFiles) {
    List<F> taken = new ArrayList<>();
    long room = batchSize.bytes();
    do {
      room -= waiting.element().bytes();
      taken.add(waiting.remove().file());
    } while (!waiting.isEmpty() && taken.size() < batchFiles && waiting.element().bytes() <= room);
    return taken;
  }

  /**
   * The backlog in bytes, or as a number of files if any is compressed, since its size on disk is
   * not what will be read.
   */
  public Unread unread() {
    return waiting.stream().anyMatch(Waiting::isCompressed)
        ? new Unread(waiting.size(), Unread.Unit.FILES)
        : Unread.bytes(waiting.stream().mapToLong(Waiting::bytes).sum());
  }
}
