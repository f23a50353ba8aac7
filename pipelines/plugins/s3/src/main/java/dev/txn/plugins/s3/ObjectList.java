package dev.txn.plugins.s3;

import java.util.List;

/** The objects of one transaction, in order. */
public record ObjectList(List<Entry> objects) {
  /** An object as it was when it was planned. {@code name} is its address. */
  public record Entry(String name, long bytes, String etag) {
    Address address() {
      return Address.parse(name);
    }
  }
}
