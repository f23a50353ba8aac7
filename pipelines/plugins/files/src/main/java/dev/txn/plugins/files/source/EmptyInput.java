package dev.txn.plugins.files.source;

import dev.txn.api.source.ByteInput;
import java.io.InputStream;

/** Stands in for a file that has vanished, under {@code on_missing: remove}. */
public record EmptyInput(String name) implements ByteInput {
  @Override
  public InputStream open() {
    return InputStream.nullInputStream();
  }
}
