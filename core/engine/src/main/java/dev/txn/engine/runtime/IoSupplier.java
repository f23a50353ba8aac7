package dev.txn.engine.runtime;

import java.io.IOException;

/** Makes a plugin's instance. */
public interface IoSupplier<T> {
  T open() throws IOException;
}
