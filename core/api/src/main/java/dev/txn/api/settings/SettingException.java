package dev.txn.api.settings;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;

/**
 * Thrown by a settings record's constructor. The engine reports it at the key's line and column.
 */
public final class SettingException extends TxnException {
  private static final long serialVersionUID = 1;

  private final String key;

  /** Refuses the value of the YAML key {@code key}. */
  public SettingException(String key, String message, String hint) {
    super(ErrorCode.INVALID_PIPELINE, message, hint);
    this.key = key;
  }

  /** The YAML key at fault. */
  public String key() {
    return key;
  }
}
