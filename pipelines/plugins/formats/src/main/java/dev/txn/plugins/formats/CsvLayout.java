package dev.txn.plugins.formats;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.RowWriter;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which field of an input's records feeds each column. */
final class CsvLayout {
  private static final int ABSENT = Integer.MAX_VALUE;
  private static final int SHOWN_OF_A_HEADER = 300;

  private final int[] fields;
  private final int fewest;
  private final boolean hasHeader;

  private CsvLayout(int[] fields, int fewest, boolean hasHeader) {
    this.fields = fields;
    this.fewest = fewest;
    this.hasHeader = hasHeader;
  }

  static CsvLayout byPosition(List<Column> columns) {
    int required =
        IntStream.range(0, columns.size()).filter(i -> !columns.get(i).optional()).max().orElse(-1)
            + 1;
    return new CsvLayout(IntStream.range(0, columns.size()).toArray(), required, false);
  }

  static CsvLayout byName(List<String> header, RowWriter rows) {
    int[] fields =
        rows.columns().stream().mapToInt(column -> find(column, header, rows.source())).toArray();
    if (Arrays.stream(fields).allMatch(field -> field == ABSENT)) {
      throw lacking(rows.columns().get(0), header, rows.source());
    }
    return new CsvLayout(fields, header.size(), true);
  }

  /** The column's field, which is past the end of every record if the input lacks it. */
  int fieldOf(int column) {
    return fields[column];
  }

  /** Why a record with this many fields is bad, or null. */
  @Nullable String defectOf(int count) {
    if (count == fewest || (count > fewest && !hasHeader)) {
      return null;
    }
    return "the record has "
        + count
        + (count == 1 ? " field" : " fields")
        + (hasHeader ? ", and the header has " : ", and the columns need ")
        + fewest;
  }

  private static int find(Column column, List<String> header, String source) {
    List<BiPredicate<String, String>> strictestFirst =
        List.of(String::equals, (name, field) -> name.strip().equalsIgnoreCase(field.strip()));
    for (BiPredicate<String, String> same : strictestFirst) {
      for (String name : column.from()) {
        int[] found =
            IntStream.range(0, header.size()).filter(i -> same.test(name, header.get(i))).toArray();
        if (found.length > 1) {
          throw new TxnException(
              Fault.PERMANENT,
              source + ": the header has \"" + name + "\" more than once",
              "rename one in the file, or match by position with \"header: false\" and \"skip:"
                  + " 1\"");
        } else if (found.length == 1) {
          return found[0];
        }
      }
    }
    if (!column.optional()) {
      throw lacking(column, header, source);
    }
    return ABSENT;
  }

  private static TxnException lacking(Column column, List<String> header, String source) {
    String all = String.join(", ", header);
    String hint =
        header.size() > 1
            ? "if the field has another name, give it with \"from\"; if it may be absent, set"
                + " \"optional: true\""
            : "the header was read as one field: check \"delimiter\", and \"skip\" if there is a"
                + " title above it";
    return new TxnException(
        Fault.PERMANENT,
        source
            + ": the header lacks \""
            + String.join("\" or \"", column.from())
            + "\"; it has: "
            + (all.length() > SHOWN_OF_A_HEADER
                ? all.substring(0, SHOWN_OF_A_HEADER) + "..."
                : all),
        hint);
  }
}
