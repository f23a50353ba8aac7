package dev.txn.api.settings;

/** A setting such as a password. The engine masks its value in every message and in the state. */
public record Secret(String value) {
  @Override
  public String toString() {
    return "***";
  }
}
