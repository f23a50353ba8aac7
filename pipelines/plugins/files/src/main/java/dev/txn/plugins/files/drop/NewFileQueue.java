package dev.txn.plugins.files.drop;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.compression.InputCompression;
import dev.txn.plugins.files.source.ListedFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Queues the new files that a scan has found, and hands them out one transaction at a time. */
final class NewFileQueue<F extends ListedFile> {
  private final Deque<F> waiting = new ArrayDeque<>();

  void add(F file) {
    waiting.add(file);
  }

  void clear() {
    waiting.clear();
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Takes as many files as fit both limits, and at least one. */
  List<F> take(ByteSize batchSize, int batchFiles) {
    List<F> taken = new ArrayList<>();
    long room = batchSize.bytes();
    do {
      room -= waiting.element().bytes();
      taken.add(waiting.remove());
    } while (!waiting.isEmpty() && taken.size() < batchFiles && waiting.element().bytes() <= room);
    return taken;
  }

  /**
   * The backlog in bytes, or as a number of files if any is compressed, since its size on disk is
   * not what will be read.
   */
  Unread unread() {
    return waiting.stream().anyMatch(file -> InputCompression.hasCompressedName(file.name()))
        ? new Unread(waiting.size(), Unread.Unit.FILES)
        : Unread.bytes(waiting.stream().mapToLong(ListedFile::bytes).sum());
  }
}
