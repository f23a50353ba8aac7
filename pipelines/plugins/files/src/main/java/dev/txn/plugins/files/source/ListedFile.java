package dev.txn.plugins.files.source;

import org.jspecify.annotations.Nullable;

/** A file in a folder, or an object in a bucket, as a listing showed it. */
public interface ListedFile {
  /** The name that the state and the messages know the file by. */
  String name();

  /** The stored size, before decompression. */
  long bytes();

  /** The stream that the file belongs to; null if the pipeline has no named streams. */
  @Nullable String stream();
}
