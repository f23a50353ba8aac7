package dev.txn.engine.runtime;

import java.io.IOException;

/** Opens an instance of a plugin, which may fail with an I/O error. */
public interface IoSupplier<T> {
  T open() throws IOException;
}
