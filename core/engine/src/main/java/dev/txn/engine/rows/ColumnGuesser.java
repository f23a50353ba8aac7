package dev.txn.engine.rows;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.engine.pipeline.ColumnRules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Watches the fields that no column names, and guesses a column for each. */
public final class ColumnGuesser implements ExtraFieldHandler {
  /** The sample size: records for the first guess, or values for a field that appears later. */
  public static final int SAMPLE_SIZE = 10_000;

  private static final int MAX_COLUMNS = 1000;

  private final List<Column> known;
  private final Map<String, Field> fields = new LinkedHashMap<>();
  private final Set<String> sources = new HashSet<>();
  private final List<Field> fieldsInRow = new ArrayList<>();

  private static final class Field {
    private final TypeGuesser typeGuesser = new TypeGuesser();
    private final Set<String> sources = new HashSet<>();
    private int values;
    private @Nullable ColumnType sourceType;
  }

  public ColumnGuesser(List<Column> known) {
    this.known = known;
  }

  @Override
  public void accept(String name, FieldKind kind, byte[] utf8, int from, int to) {
    if (known.size() + fields.size() >= MAX_COLUMNS && !fields.containsKey(name)) {
      throw new TxnException(
          ErrorCode.COLUMNS_NOT_GUESSED,
          "the input has more than "
              + MAX_COLUMNS
              + " different fields, which is too many to guess",
          "declare the \"columns\" that you need, with \"extra_columns: ignore\"");
    }
    Field field = fields.computeIfAbsent(name, absent -> new Field());
    if (kind != FieldKind.NULL && field.values < SAMPLE_SIZE) {
      field.values++;
      field.typeGuesser.add(kind, utf8, from, to);
    }
    fieldsInRow.add(field);
  }

  @Override
  public void endRow(String source, long line) {
    if (!fieldsInRow.isEmpty()) {
      sources.add(source);
      fieldsInRow.forEach(field -> field.sources.add(source));
      fieldsInRow.clear();
    }
  }

  /**
   * Uses the types that the source declares for these fields, even for a field that no record has
   * had.
   */
  public void useSourceTypes(List<Column> announced) {
    Map<String, Field> others = new LinkedHashMap<>(fields);
    fields.clear();
    for (Column column : announced) {
      if (known.stream().noneMatch(each -> each.from().contains(column.name()))) {
        fields.computeIfAbsent(column.name(), name -> others.getOrDefault(name, new Field()))
                .sourceType =
            column.type();
      }
    }
    others.forEach(fields::putIfAbsent);
  }

  /** The known columns, and after them a guess for each new field. */
  public List<Column> columns(ColumnRules rules) {
    List<Column> columns = new ArrayList<>(known);
    fields.forEach(
        (name, field) ->
            columns.add(
                new Column(
                    rules.uniqueColumnName(name, columns),
                    requireNonNullElse(field.sourceType, field.typeGuesser.type()),
                    List.of(name),
                    !known.isEmpty() || field.sources.size() < sources.size(),
                    List.of(),
                    true)));
    return List.copyOf(columns);
  }

  public List<Integer> maxScales() {
    return fields.values().stream()
        .flatMap(field -> field.typeGuesser.maxScaleIfNumeric().stream())
        .toList();
  }

  /** For each field that is guessed as text but looks like dates or times, one of its values. */
  public Map<String, String> possibleTimes() {
    Map<String, String> examples = new HashMap<>();
    fields.forEach(
        (name, field) ->
            field.typeGuesser.possibleTime().ifPresent(example -> examples.put(name, example)));
    return examples;
  }
}
