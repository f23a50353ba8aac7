package dev.txn.plugins.files.source;

/** A file in a folder, or an object in a bucket, as a listing showed it. */
public interface ListedFile {
  /** The name that the state and the messages know the file by. */
  String name();

  /** The stored size, before decompression. */
  long bytes();
}
