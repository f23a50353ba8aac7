package dev.txn.plugins.xlsx;

/**
 * The value of one cell, as text.
 *
 * @param detail for a number, the form from which its type is guessed; for a bad cell, what is
 *     wrong with it
 */
record Cell(Kind kind, String text, String detail) {
  static final Cell EMPTY = new Cell(Kind.EMPTY, "", "");

  enum Kind {
    EMPTY,
    TEXT,
    NUMBER,
    /** A boolean, a date, a time, a number with leading zeros, or an error such as {@code #N/A}. */
    TYPED,
    /** A cell that has no usable value, and makes its row a bad record. */
    BAD
  }

  static Cell text(String text) {
    return new Cell(Kind.TEXT, text, "");
  }

  static Cell number(String text, String forGuess) {
    return new Cell(Kind.NUMBER, text, forGuess);
  }

  static Cell typed(String text) {
    return new Cell(Kind.TYPED, text, "");
  }

  static Cell bad(String text, String defect) {
    return new Cell(Kind.BAD, text, defect);
  }

  boolean isEmpty() {
    return text.isEmpty() && kind != Kind.BAD;
  }
}
