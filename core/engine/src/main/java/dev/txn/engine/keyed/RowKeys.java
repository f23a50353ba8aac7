package dev.txn.engine.keyed;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Computes the key that each row of a {@code state} output is stored under. Two rows get the same
 * key exactly if {@code KeyMergeSql} merges them into one row. So a delivery has each key once, and
 * totals do not depend on where one transaction ends and the next begins.
 */
final class RowKeys {
  /**
   * The prefix of the keys that format 2 encodes differently, so that they never collide with a key
   * that format 1 wrote.
   */
  private static final String FORMAT_2_PREFIX = "=";

  private static final Pattern INTERVAL_PART =
      Pattern.compile("(-?\\d+) (year|month|day)|(-?)(\\d+):(\\d\\d):(\\d\\d(?:\\.\\d+)?)");
  private static final Map<String, Integer> DAYS = Map.of("year", 360, "month", 30, "day", 1);

  private final int[] keyIndexes;
  private final List<DataType> types;
  private final boolean differsInFormat1;

  /** Creates the keys for rows with these columns, which must include every key column. */
  RowKeys(Keying keying, List<ResultColumn> columns) {
    List<String> names =
        columns.stream().map(column -> column.name().toLowerCase(Locale.ROOT)).toList();
    keyIndexes = keying.key().stream().mapToInt(names::indexOf).toArray();
    if (IntStream.of(keyIndexes).anyMatch(place -> place < 0)) {
      throw new TxnException(
          ErrorCode.MERGE_FAILED,
          "the rows were staged for another key",
          "give the transaction up with txn skip");
    }
    types = IntStream.of(keyIndexes).mapToObj(place -> columns.get(place).dataType()).toList();
    differsInFormat1 =
        types.stream().anyMatch(type -> type.isWrittenAsJson() || type == DataType.INTERVAL);
  }

  /**
   * Returns the key of a row of an output that appends. Such keys sort in the order of delivery.
   */
  static String ofPosition(long txid, long row) {
    return "#" + HexFormat.of().toHexDigits(txid) + HexFormat.of().toHexDigits(row);
  }

  /**
   * Whether format 1 encoded these keys differently. If so, a row that it stored is under {@link
   * #format1KeyOf}.
   */
  boolean differsInFormat1() {
    return differsInFormat1;
  }

  String keyOf(List<String> row) {
    if (!differsInFormat1) {
      return format1KeyOf(row);
    }
    StringJoiner key = new StringJoiner(",", FORMAT_2_PREFIX, "");
    for (int i = 0; i < keyIndexes.length; i++) {
      String token = row.get(keyIndexes[i]);
      key.add(
          switch (types.get(i).category()) {
            case JSON, NESTED -> token;
            case INTERVAL -> token.equals(JsonTokens.NULL) ? token : intervalSeconds(token);
            case BOOLEAN,
                INTEGER,
                DECIMAL,
                FLOAT,
                TEXT,
                ENUM,
                UUID,
                BLOB,
                DATE,
                TIME,
                TIMESTAMP,
                OTHER ->
                asText(token);
          });
    }
    return key.toString();
  }

  /**
   * Returns the key as format 1 encoded it. That key is the same for the JSON values 5 and "5",
   * which SQL distinguishes.
   */
  String format1KeyOf(List<String> row) {
    StringJoiner key = new StringJoiner(",");
    for (int place : keyIndexes) {
      key.add(asText(row.get(place)));
    }
    return key.toString();
  }

  /**
   * Normalizes a value, so that a key survives a change of its column's type: 5, 5.00 and "5" give
   * the same text.
   */
  private static String asText(String token) {
    if (JsonTokens.isString(token) || token.equals(JsonTokens.NULL)) {
      return token;
    }
    boolean isFraction =
        JsonTokens.isNumber(token) && token.indexOf('.') >= 0 && token.indexOf('e') < 0;
    return '"'
        + (isFraction ? new BigDecimal(token.strip()).stripTrailingZeros().toPlainString() : token)
        + '"';
  }

  /** SQL compares intervals by their length, with 30 days to a month and 24 hours to a day. */
  private static String intervalSeconds(String interval) {
    BigDecimal total = BigDecimal.ZERO;
    for (Matcher part = INTERVAL_PART.matcher(interval); part.find(); ) {
      if (part.group(1) != null) {
        total =
            total.add(
                BigDecimal.valueOf(
                    Long.parseLong(part.group(1))
                        * requireNonNull(DAYS.get(part.group(2)))
                        * 86_400));
      } else {
        BigDecimal time =
            new BigDecimal(part.group(6))
                .add(
                    BigDecimal.valueOf(
                        Long.parseLong(part.group(4)) * 3600 + Long.parseLong(part.group(5)) * 60));
        total = total.add(part.group(3).isEmpty() ? time : time.negate());
      }
    }
    return total.stripTrailingZeros().toPlainString();
  }
}
