package dev.txn.engine.log;

import java.util.List;

/**
 * What an emitter gave for a transaction.
 *
 * @param digest of all the parts, in order
 * @param records the good ones
 * @param rejected the bad ones
 */
public record BatchInput(String digest, long records, long rejected, List<Part> parts) {
  /** One file, program output or run of rows. For bytes, the digest is what sha256sum gives. */
  public record Part(String name, long bytes, String digest) {}
}
