package dev.txn.plugins.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.DataType;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import java.io.IOException;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes each CSV record as a row, with each field in its column. */
final class CsvRowDecoder {

  /**
   * With semicolons as delimiters, the point in 1.234 is as likely to group thousands as to be a
   * decimal point.
   */
  private static final Pattern MAYBE_GROUPED = Pattern.compile("-?[1-9]\\d{0,2}\\.\\d{3}");

  private final boolean pointMayGroupThousands;
  private final CsvRecordReader records;
  private final CsvFormat.Settings settings;
  private final RowWriter rows;
  private final CsvLayout layout;
  private final byte[] header;
  private final DataType[] types;

  /** Starts with {@code records} at the header, if there is one. */
  CsvRowDecoder(CsvRecordReader records, CsvFormat.Settings settings, RowWriter rows) {
    this.records = records;
    this.pointMayGroupThousands = records.delimiter == ';';
    this.settings = settings;
    this.rows = rows;
    if (settings.hasHeader() && !records.isUtf8()) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          rows.source()
              + ": the header cannot be read, since "
              + settings.encoding().invalidTextReason());
    }
    this.layout =
        settings.hasHeader()
            ? CsvLayout.byName(records.texts(), rows)
            : CsvLayout.byPosition(rows.columns());
    if (settings.hasHeader()) {
      rows.listener().header(records.texts().stream().map(String::strip).toList());
    }
    // Repeats of the header are rejected, except with a single field, whose value may well equal
    // its name.
    this.header = settings.hasHeader() && records.fields() > 1 ? records.raw() : new byte[0];
    this.types =
        rows.columns().stream().map(column -> column.type().dataType()).toArray(DataType[]::new);
  }

  void writeAll() throws IOException {
    while (records.next()) {
      String defect;
      if (!records.isUtf8()) {
        defect = settings.encoding().invalidTextReason();
      } else if (records.isExactly(header)) {
        defect = "the record is the header again";
      } else {
        defect = layout.defectOf(records.fields());
      }
      if (defect == null) {
        defect = writeFields();
      }
      if (defect == null) {
        records.endRow();
      } else if (records.fields() > 1 || !records.isBlank()) {
        records.reject(defect);
      }
    }
  }

  private @Nullable String writeFields() {
    for (int column = 0; column < types.length; column++) {
      int field = layout.fieldOf(column);
      // "" is the empty string, which only varchar can hold. For other types it is NULL.
      if (field >= records.fields()
          || (records.isEmpty(field)
              && !(types[column] == DataType.VARCHAR && records.isQuoted(field)))) {
        continue;
      } else if (pointMayGroupThousands
          && types[column].isNumber()
          && MAYBE_GROUPED.matcher(records.text(field)).matches()
          && rows.decimalMark(column).isEmpty()) {
        return "column \""
            + rows.columns().get(column).name()
            + "\" has a point in \""
            + records.text(field)
            + "\", which may group thousands; if so, set thousands: \".\", and if it is a decimal"
            + " point, set decimal: \".\"";
      }
      records.write(field, column);
    }
    if (rows.wantsExtraFields()) {
      for (int field = 0; field < records.fields(); field++) {
        reportIfExtraField(field);
      }
    }
    return null;
  }

  private void reportIfExtraField(int field) {
    String name = layout.extraName(field, records.isEmpty(field));
    if (name != null) {
      String text = records.text(field);
      // Only type guessing sees this text, and takes a value with a comma for no number.
      if (pointMayGroupThousands
          && rows.decimalMark().isEmpty()
          && MAYBE_GROUPED.matcher(text).matches()) {
        text = text.replace('.', ',');
      }
      byte[] utf8 = text.getBytes(UTF_8);
      // If every field is quoted, "" is the only way to write NULL.
      boolean isNull =
          text.isEmpty()
              && (!records.isQuoted(field)
                  || IntStream.range(0, records.fields()).allMatch(records::isQuoted));
      rows.extraField(name, isNull ? FieldKind.NULL : FieldKind.UNTYPED, utf8, 0, utf8.length);
    }
  }
}
