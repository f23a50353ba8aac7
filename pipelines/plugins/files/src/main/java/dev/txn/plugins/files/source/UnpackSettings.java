package dev.txn.plugins.files.source;

import org.jspecify.annotations.Nullable;

/** The settings for compressed files and zips, which folders, logs and buckets share. */
public interface UnpackSettings {
  String MEMBERS_DOC =
      "The files to read inside a `.zip`, such as `**/*.csv`. By default txn reads all but the"
          + " hidden ones.";
  String MAX_EXPANSION_DOC =
      "How many times its own size a compressed file may unpack to. A file that grows further is"
          + " not read.";

  /**
   * No content reaches this with gzip (1,032 at most) or zstd (32,768), however repetitive it is.
   */
  String DEFAULT_MAX_EXPANSION = "50000";

  default @Nullable Glob members() {
    return null;
  }

  int maxExpansion();
}
