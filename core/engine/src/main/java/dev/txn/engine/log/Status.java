package dev.txn.engine.log;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/** Where a transaction stands. {@link TransactionLog} has the legal moves. */
public enum Status {
  @JsonProperty("planned")
  PLANNED,
  @JsonProperty("prepared")
  PREPARED,
  @JsonProperty("committed")
  COMMITTED,
  @JsonProperty("skipped")
  SKIPPED,
  @JsonProperty("retracted")
  RETRACTED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
