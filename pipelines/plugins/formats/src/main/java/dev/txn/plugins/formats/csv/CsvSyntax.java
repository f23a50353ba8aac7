package dev.txn.plugins.formats.csv;

import static java.util.Objects.requireNonNullElse;

/**
 * The characters that are special in one CSV input.
 *
 * @param quote an ASCII character, or {@link #NONE}, as is {@code escape}
 * @param isQuoteAssumed whether the user has left {@code quote} out, so that a quote may be mere
 *     text
 * @param comment what a comment line starts with, or nothing
 * @param padded whether a space after a delimiter is part of the delimiter, which is so if every
 *     delimiter in the header has one
 */
record CsvSyntax(
    byte delimiter, int quote, boolean isQuoteAssumed, int escape, String comment, boolean padded) {
  /** Equals no byte, and no result of a read. */
  static final int NONE = 256;

  static CsvSyntax of(CsvFormat.Settings settings, byte delimiter, boolean padded) {
    int quote = settings.quote() == null ? '"' : settings.quote().value();
    // Other tools call the doubling of quotes an escape, and it needs no setting here.
    int escape = settings.escape().value() == quote ? NONE : settings.escape().value();
    return new CsvSyntax(
        delimiter,
        quote,
        settings.quote() == null,
        escape,
        requireNonNullElse(settings.comment(), ""),
        padded);
  }

  /** Whether the input is a database's text dump, in which an empty field is empty text. */
  boolean isTextDump() {
    return escape == '\\' && quote == NONE;
  }
}
