package dev.txn.plugins.files.source;

import dev.txn.api.source.ByteInput;
import java.io.IOException;
import java.io.InputStream;

/**
 * The stored bytes of a file or an object, which can also be read in parts, as a zip must be. The
 * failures of its streams are unchecked.
 */
public interface StoredInput extends ByteInput {
  /** One version of the bytes. */
  record Version(long size, RangeReader ranges) {}

  /** Opens parts of one version, and fails if that version has been replaced. */
  interface RangeReader {
    InputStream open(long from, long to) throws IOException;
  }

  Version currentVersion() throws IOException;
}
