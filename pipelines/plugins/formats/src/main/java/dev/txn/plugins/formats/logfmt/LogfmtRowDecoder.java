package dev.txn.plugins.formats.logfmt;

import static java.util.Objects.requireNonNull;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.plugins.formats.logfmt.LogfmtParser.Pair;
import dev.txn.plugins.formats.text.LineSplitter;
import dev.txn.plugins.formats.text.TextEncoding;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the pairs of each line to the columns that name their keys. */
@SuppressWarnings("ByteBufferBackingArray") // The parser makes every value by wrapping an array.
final class LogfmtRowDecoder implements LineSplitter.Handler {
  private static final byte[] NOTHING = {};

  private final RowWriter rows;
  private final TextEncoding encoding;
  private final Set<String> named;

  LogfmtRowDecoder(RowWriter rows, TextEncoding encoding) {
    this.rows = rows;
    this.encoding = encoding;
    this.named =
        rows.columns().stream()
            .flatMap(column -> column.from().stream())
            .collect(Collectors.toSet());
  }

  @Override
  public void line(long number, byte[] bytes, int from, int to) {
    if (Utf8.firstInvalid(bytes, from, to) >= 0) {
      rows.reject(number, encoding.invalidTextReason(), bytes, from, to);
    } else if (!LineSplitter.isBlank(bytes, from, to)) {
      try {
        write(byField(new LogfmtParser(bytes, from, to).parse()));
        rows.endRow(number, bytes, from, to);
      } catch (LogfmtParser.BadLineException e) {
        rows.reject(number, requireNonNull(e.getMessage()), bytes, from, to);
      }
    }
  }

  /**
   * Names each pair's field. A repeated key gets a number, as in {@code tag_2}, so that no value is
   * lost.
   */
  private Map<String, Pair> byField(List<Pair> pairs) {
    Map<String, Pair> fields = new LinkedHashMap<>();
    List<Pair> repeats = new ArrayList<>();
    for (Pair pair : pairs) {
      if (fields.putIfAbsent(pair.key(), pair) != null) {
        repeats.add(pair);
      }
    }
    Map<String, Integer> counts = new HashMap<>();
    for (Pair pair : repeats) {
      String field;
      do {
        field = pair.key() + "_" + (counts.merge(pair.key(), 1, Integer::sum) + 1);
      } while (fields.putIfAbsent(field, pair) != null);
      if (named.contains(pair.key()) && !named.contains(field) && !rows.wantsExtraFields()) {
        rows.listener()
            .warn(
                "a line repeats the key \""
                    + pair.key()
                    + "\", and its column has only the first value; to keep another, declare the"
                    + " column \""
                    + field
                    + "\"");
      }
    }
    return fields;
  }

  private void write(Map<String, Pair> fields) {
    fields.forEach(
        (name, pair) -> {
          rows.listener().field(name);
          if (rows.wantsExtraFields() && !named.contains(name)) {
            ByteBuffer value = pair.value();
            if (value == null || !value.hasRemaining()) {
              rows.extraField(name, FieldKind.NULL, NOTHING, 0, 0);
            } else {
              rows.extraField(
                  name, FieldKind.UNTYPED, value.array(), value.position(), value.limit());
            }
          }
        });
    for (int column = 0; column < rows.columns().size(); column++) {
      ByteBuffer value = valueOf(rows.columns().get(column), fields);
      if (value != null) {
        rows.setText(column, value.array(), value.position(), value.limit());
      }
    }
  }

  /**
   * Returns the value of the column's first field that has one. Only varchar can hold empty text.
   */
  private static @Nullable ByteBuffer valueOf(Column column, Map<String, Pair> fields) {
    for (String name : column.from()) {
      Pair pair = fields.get(name);
      ByteBuffer value = pair == null ? null : pair.value();
      if (value != null && (value.hasRemaining() || column.type().dataType().canBeEmpty())) {
        return value;
      }
    }
    return null;
  }
}
