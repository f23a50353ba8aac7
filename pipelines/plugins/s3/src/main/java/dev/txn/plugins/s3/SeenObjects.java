package dev.txn.plugins.s3;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.Content;
import java.io.IOException;
import java.util.Optional;

/** Remembers which transaction took each object, and with which ETag. */
record SeenObjects(Buckets buckets, CoordinatorContext context) {
  /** An object that is planned or read. */
  public record Seen(long txid, String etag) {}

  Optional<Seen> find(String name) {
    return context.store().get("object/" + name, Seen.class);
  }

  void add(ObjectList.Entry object, long txid) {
    context.store().put("object/" + object.name(), new Seen(txid, object.etag()));
  }

  void forget(String name) {
    context.store().delete("object/" + name);
  }

  /**
   * Holds an object against what was read as {@code name}. An ETag may change while the content
   * stays.
   */
  CoordinatorContext.Comparison compare(Seen seen, String name, Address object, String etag)
      throws IOException {
    try {
      return context.compareWithRead(seen.txid(), ObjectInput.pinned(buckets, object, name, etag));
    } catch (Content.Damaged e) {
      return CoordinatorContext.Comparison.DIFFERENT;
    }
  }
}
