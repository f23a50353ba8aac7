package dev.txn.plugins.formats.csv;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/**
 * Finds where a growing CSV file can be cut between records, with the same reader that decodes it.
 * The header goes in front of every slice.
 */
record CsvFraming(Extent preamble, CsvSyntax syntax, int headerWidth, RowWriter rows)
    implements Framing {
  static Optional<Framing> of(InputStream input, CsvFormat.Settings settings, RowWriter rows)
      throws IOException {
    if (settings.skipFooter() > 0) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "\"skip_footer\" cannot be used with a file that grows, since its last rows are not"
              + " known",
          "read whole files with the coordinator \"files\", or leave the footer out with"
              + " \"comment\"");
    }
    InputBuffer raw = new InputBuffer(input, rows);
    CsvDialect.bufferPastComments(raw, settings, rows);
    InputBuffer decoded =
        new InputBuffer(
            settings
                .encoding()
                .decode(new ByteArrayInputStream(raw.bytes, 0, raw.limit), rows.source()),
            rows);
    CsvDialect.bufferPastComments(decoded, settings, rows);
    CsvDialect dialect = CsvDialect.detect(decoded, settings, rows);
    CsvRecordReader records =
        new CsvRecordReader(raw, dialect.syntax(), rows)
            .withoutRejects()
            .stopBeforeIncompleteRecord();
    if (!records.skipLines(dialect.skip()) || (settings.hasHeader() && !records.next())) {
      return Optional.empty();
    }
    int headerWidth = records.fields();
    if (!records.skipRows(settings.skipAfterHeader())) {
      return Optional.empty();
    }
    return Optional.of(
        new CsvFraming(
            new Extent(raw.position(), records.linesPassed()),
            dialect.syntax(),
            headerWidth,
            rows));
  }

  @Override
  public Extent measure(InputStream input, long goal, Growth growth) throws IOException {
    InputBuffer window = new InputBuffer(input, rows);
    CsvRecordReader records = new CsvRecordReader(window, syntax, rows).withoutRejects();
    if (growth != Growth.ENDED) {
      records.stopBeforeIncompleteRecord();
    }
    long bytes = 0;
    long lines = 0;
    while (bytes < goal && records.step() != CsvRecordReader.Step.END) {
      bytes = window.position();
      lines = records.linesPassed();
    }
    if (bytes == 0 && growth != Growth.ENDED) {
      records.refuseToWaitForStrayQuote(headerWidth);
    }
    return new Extent(bytes, lines);
  }
}
