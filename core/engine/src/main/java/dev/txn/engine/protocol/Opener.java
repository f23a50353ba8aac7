package dev.txn.engine.protocol;

import java.io.IOException;

/** Makes a plugin's instance. */
public interface Opener<T> {
  T open() throws IOException;
}
