package dev.txn.plugins.s3.source;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.FileContent;
import dev.txn.plugins.s3.client.ObjectInput;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Remembers which transaction took each object, and with which ETag. */
record SeenObjects(S3Requests requests, CoordinatorContext context) {
  private static final String PREFIX = "object/";

  /**
   * The stored entry of an object that is planned or read.
   *
   * @param defect why the transaction left the object out as damaged; null if it did not
   * @param earlierTxid the last transaction that read this name before, which counts again if the
   *     object is left out
   */
  public record Seen(long txid, String etag, @Nullable String defect, @Nullable Long earlierTxid) {
    Seen(long txid, String etag) {
      this(txid, etag, null, null);
    }

    /** The transaction that last read the object whole; null if none has. */
    @Nullable Long lastReadBy() {
      return defect == null ? Long.valueOf(txid) : earlierTxid;
    }
  }

  Optional<Seen> find(String name) {
    return context.store().get(PREFIX + name, Seen.class);
  }

  Optional<Seen> findRead(String name, long txid) {
    return find(name).filter(seen -> seen.txid() == txid && seen.defect() == null);
  }

  /** All objects that were read, by name, in the order of their transactions. */
  List<Map.Entry<String, Seen>> allRead() {
    return context.store().keys(PREFIX).stream()
        .map(key -> key.substring(PREFIX.length()))
        .map(name -> Map.entry(name, find(name).orElseThrow()))
        .filter(entry -> entry.getValue().defect() == null)
        .sorted(Comparator.comparingLong(entry -> entry.getValue().txid()))
        .toList();
  }

  void add(ObjectList.Entry object, long txid) {
    put(
        object.name(),
        new Seen(
            txid, object.etag(), null, find(object.name()).map(Seen::lastReadBy).orElse(null)));
  }

  void put(String name, Seen seen) {
    context.store().put(PREFIX + name, seen);
  }

  void forget(String name) {
    context.store().delete(PREFIX + name);
  }

  /**
   * Compares an object's content with what was read as {@code name}. The ETag is not enough, since
   * it may change while the content stays.
   */
  CoordinatorContext.Comparison compareWithRead(
      Seen seen, String name, S3Address object, String etag) throws IOException {
    try {
      return context.compareWithRead(seen.txid(), ObjectInput.pinned(requests, object, name, etag));
    } catch (FileContent.Damaged e) {
      return CoordinatorContext.Comparison.DIFFERENT;
    }
  }
}
