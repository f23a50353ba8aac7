package dev.txn.plugins.files.drop;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.compression.InputCompression;
import dev.txn.plugins.files.source.ListedFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Queues the new files that a scan has found, and hands them out one transaction at a time. */
final class NewFileQueue<F extends ListedFile> {
  private final Queue<F> waiting = new ArrayDeque<>();
  private final Map<String, Queue<F>> exportsByStream = new TreeMap<>();

  void add(F file) {
    waiting.add(file);
  }

  /** Adds a file of a complete stream, of which a transaction takes only one. */
  void addExport(F file) {
    exportsByStream
        .computeIfAbsent(
            requireNonNullElse(file.stream(), ""),
            stream -> new PriorityQueue<>(Comparator.comparing(ListedFile::name, Exports.ORDER)))
        .add(file);
  }

  void clear() {
    waiting.clear();
    exportsByStream.clear();
  }

  boolean isEmpty() {
    return waiting.isEmpty() && exportsByStream.isEmpty();
  }

  /** Takes as many files as fit both limits, and at least one. */
  List<F> take(ByteSize batchSize, int batchFiles) {
    List<F> taken = new ArrayList<>();
    long room = batchSize.bytes();
    Iterator<Queue<F>> exports = exportsByStream.values().iterator();
    while (taken.size() < batchFiles) {
      Queue<F> next = exports.hasNext() ? exports.next() : waiting;
      if (next.isEmpty() || (!taken.isEmpty() && next.element().bytes() > room)) {
        break;
      }
      room -= next.element().bytes();
      taken.add(next.remove());
    }
    exportsByStream.values().removeIf(Queue::isEmpty);
    return taken;
  }

  /**
   * The backlog in bytes, or as a number of files if any is compressed, since its size on disk is
   * not what will be read.
   */
  Unread unread() {
    List<F> files =
        Stream.concat(waiting.stream(), exportsByStream.values().stream().flatMap(Queue::stream))
            .toList();
    return files.stream().anyMatch(file -> InputCompression.hasCompressedName(file.name()))
        ? new Unread(files.size(), Unread.Unit.FILES)
        : Unread.bytes(files.stream().mapToLong(ListedFile::bytes).sum());
  }
}
