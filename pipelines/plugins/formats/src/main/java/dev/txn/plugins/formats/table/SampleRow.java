package dev.txn.plugins.formats.table;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * One of the first rows of a table, from which its header is found.
 *
 * @param number its line in the input, from 1
 */
public record SampleRow(long number, List<String> fields) {
  /** How many rows make a sample. */
  public static final int SAMPLE_SIZE = 40;

  public int width() {
    return fields.size();
  }

  long filledFields() {
    return fields.stream().filter(field -> !field.isBlank()).count();
  }

  /** The number of fields that most of the rows have. */
  public static int usualWidth(List<SampleRow> rows) {
    Map<Integer, Long> counts =
        rows.stream().collect(Collectors.groupingBy(SampleRow::width, Collectors.counting()));
    return counts.entrySet().stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .orElse(1);
  }
}
