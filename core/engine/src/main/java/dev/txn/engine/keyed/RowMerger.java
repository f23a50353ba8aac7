package dev.txn.engine.keyed;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges the rows of one delivery into the rows of a table, whose columns may differ from the
 * delivery's.
 */
final class RowMerger {

  private static final String REPLAY_HINT =
      "change the SQL back and run again. Then txn replay --txid 1.. can apply the new SQL to all";

  private final List<ResultColumn> columns;

  /** For each incoming column: its index in the table, its merge rule, and its arithmetic. */
  private final int[] tableIndexes;

  private final Merge[] rules;
  private final JsonMergeOperations[] operations;

  private final RowKeys keys;

  RowMerger(Keying keying, List<ResultColumn> held, List<ResultColumn> coming) {
    columns = new ArrayList<>(held);
    tableIndexes = new int[coming.size()];
    rules = new Merge[coming.size()];
    operations = new JsonMergeOperations[coming.size()];
    for (int i = 0; i < coming.size(); i++) {
      ResultColumn column = coming.get(i);
      int place = indexOf(column.name(), columns);
      if (place < 0) {
        place = columns.size();
        columns.add(column);
      } else if (keying.isKey(column.name()) && !encodesKeysAlike(columns.get(place), column)) {
        throw new TxnException(
            ErrorCode.MERGE_FAILED,
            "the key \""
                + column.name()
                + "\" was "
                + columns.get(place).type()
                + " and is now "
                + column.type()
                + ", which would split its rows",
            REPLAY_HINT);
      } else {
        columns.set(place, withCommonType(columns.get(place), column));
      }
      tableIndexes[i] = place;
      rules[i] = keying.ruleOf(column.name());
      operations[i] =
          new JsonMergeOperations(columns.get(place).dataType(), columns.get(place).scale());
    }
    keys = new RowKeys(keying, coming);
  }

  /** Returns the table's columns after the merge. */
  List<ResultColumn> columns() {
    return List.copyOf(columns);
  }

  /** Returns the key encoder for the incoming rows. */
  RowKeys keys() {
    return keys;
  }

  String merge(@Nullable String held, List<String> row) {
    List<String> values = held == null ? new ArrayList<>() : JsonTokens.valuesOf(held);
    int had = values.size();
    for (int i = 0; i < tableIndexes.length; i++) {
      int place = tableIndexes[i];
      while (values.size() <= place) {
        values.add(JsonTokens.NULL);
      }
      values.set(place, place < had ? merge(i, values.get(place), row) : row.get(i));
    }
    return "[" + String.join(",", values) + "]";
  }

  private String merge(int index, String held, List<String> row) {
    String coming = row.get(index);
    try {
      return rules[index].combine(held, coming, operations[index]);
    } catch (ArithmeticException e) {
      ResultColumn column = columns.get(tableIndexes[index]);
      if (!column.isNumber()) {
        throw new TxnException(
            ErrorCode.MERGE_FAILED,
            "\""
                + column.name()
                + "\" cannot be a sum, since the output holds values of it that are not numbers",
            REPLAY_HINT);
      }
      throw new TxnException(
          ErrorCode.INEXACT_VALUE,
          "the sum of \""
              + column.name()
              + "\" for the key "
              + keys.format1KeyOf(row)
              + " overflows "
              + column.type().toLowerCase(Locale.ROOT)
              + ": "
              + held
              + " + "
              + coming,
          "correct the SQL and run the same command again, or give the transaction up"
              + " with txn skip");
    }
  }

  /**
   * Whether both types encode a key alike. Numbers and text can; a time in another type never does.
   */
  private static boolean encodesKeysAlike(ResultColumn held, ResultColumn coming) {
    return held.family().equals(coming.family()) || (isKeyedAsText(held) && isKeyedAsText(coming));
  }

  private static boolean isKeyedAsText(ResultColumn column) {
    return switch (column.dataType().category()) {
      case INTEGER, DECIMAL, FLOAT, TEXT, ENUM, UUID -> true;
      case BOOLEAN, BLOB, JSON, DATE, TIME, TIMESTAMP, INTERVAL, NESTED, OTHER -> false;
    };
  }

  /** Returns the column with a type that can hold the values of both columns. */
  private static ResultColumn withCommonType(ResultColumn held, ResultColumn coming) {
    Set<DataType.Category> categories =
        EnumSet.of(held.dataType().category(), coming.dataType().category());
    String type;
    if (held.type().equals(coming.type())
        || (held.dataType().isWrittenAsJson() && coming.dataType().isWrittenAsJson())) {
      type = coming.type();
    } else if (!held.isNumber() || !coming.isNumber()) {
      type = "VARCHAR";
    } else if (categories.contains(DataType.Category.FLOAT)) {
      type = "DOUBLE";
    } else if (categories.contains(DataType.Category.DECIMAL)) {
      type =
          "DECIMAL("
              + DataType.DECIMAL.precision()
              + ","
              + Math.max(held.scale(), coming.scale())
              + ")";
    } else {
      type = "HUGEINT";
    }
    return new ResultColumn(coming.name(), type);
  }

  private static int indexOf(String name, List<ResultColumn> among) {
    return IntStream.range(0, among.size())
        .filter(i -> among.get(i).name().equalsIgnoreCase(name))
        .findFirst()
        .orElse(-1);
  }
}
