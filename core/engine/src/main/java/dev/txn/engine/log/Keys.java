package dev.txn.engine.log;

import dev.txn.api.rows.Column;
import dev.txn.engine.pipeline.Definition;
import java.util.HexFormat;

/** Every key of the log, with the record that it holds as JSON. They are part of the format. */
final class Keys {
  /** {@link Identity}. */
  static final String IDENTITY = "identity";

  /** {@link Progress}. */
  static final String PROGRESS = "progress";

  /** {@link Setup}. */
  static final String SETUP = "setup";

  /** An array of {@link OutputState}. */
  static final String OUTPUTS = "outputs";

  /** {@link RunFailure}. */
  static final String FAILURE = "failure";

  /** The key of the newest prepared columns that hold a guess. */
  static final String COLUMNS = "columns";

  private Keys() {}

  /** For the last txid of a gap that an adoption left: the txid before that gap. */
  static String gap(long txid) {
    return "gap/" + sortable(txid);
  }

  /** An array of {@link Column}. */
  static String columns(String key) {
    return "columns/" + key;
  }

  /** {@link Transaction}. */
  static String transaction(long txid) {
    return "txn/" + sortable(txid);
  }

  /** {@link Reject}, numbered from 0. The transaction says how many it has. */
  static String reject(long txid, long index) {
    return "reject/" + sortable(txid) + "/" + sortable(index);
  }

  /** {@link Definition}. */
  static String definition(String key) {
    return "definition/" + key;
  }

  /** A value in the coordinator's store. */
  static String store(String key) {
    return "store/" + key;
  }

  /** What the store held before an unprepared opaque transaction was planned. */
  static String storeUndo(long txid) {
    return "store-undo/" + sortable(txid);
  }

  private static String sortable(long number) {
    return HexFormat.of().toHexDigits(number);
  }
}
