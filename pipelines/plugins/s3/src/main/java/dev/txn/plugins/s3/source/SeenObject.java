package dev.txn.plugins.s3.source;

import dev.txn.plugins.files.drop.SeenEntry;
import org.jspecify.annotations.Nullable;

/**
 * The stored entry of an object that is planned or read. Its version is the object's ETag, which
 * may change while the content stays.
 *
 * @param earlierTxid the last transaction that read this name before, which counts again if the
 *     object is left out
 */
public record SeenObject(
    long txid, String etag, @Nullable String defect, @Nullable Long earlierTxid)
    implements SeenEntry<ObjectList.Entry, SeenObject> {
  private static final String UNKNOWN_ETAG = "";

  @Override
  public String nameWhenRead(String name) {
    return name;
  }

  @Override
  public boolean hasVersionOf(ObjectList.Entry object) {
    return etag.equals(object.etag());
  }

  @Override
  public SeenObject withVersionOf(ObjectList.Entry object) {
    return new SeenObject(txid, object.etag(), null, null);
  }

  @Override
  public SeenObject withoutVersion() {
    return new SeenObject(txid, UNKNOWN_ETAG, null, null);
  }

  @Override
  public SeenObject withDefect(String found) {
    return new SeenObject(txid, etag, found, earlierTxid);
  }

  @Override
  public @Nullable SeenObject lastRead() {
    if (defect == null) {
      return this;
    }
    return earlierTxid == null ? null : new SeenObject(earlierTxid, UNKNOWN_ETAG, null, null);
  }
}
