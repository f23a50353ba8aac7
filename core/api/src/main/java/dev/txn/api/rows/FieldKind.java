package dev.txn.api.rows;

/** What a format knows of a value's type. */
public enum FieldKind {
  /** There is no value. */
  NULL,
  /** Text that may be anything, as in CSV. */
  UNTYPED,
  /** Text that is marked as text, like a JSON string. */
  STRING,
  /** A number or a boolean that is marked as such, like a JSON literal. */
  LITERAL,
  /** A JSON object or array. */
  NESTED
}
