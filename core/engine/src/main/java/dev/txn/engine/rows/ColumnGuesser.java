package dev.txn.engine.rows;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.FieldNames;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.rows.values.BadValueException;
import dev.txn.engine.rows.values.NullMarkers;
import dev.txn.engine.rows.values.NumberMarks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Watches the fields that no column names, and guesses a column for each. */
public final class ColumnGuesser {
  /** The sample size: records for the first guess, or values for a field that appears later. */
  public static final int SAMPLE_SIZE = 10_000;

  private static final int MAX_COLUMNS = 1000;

  private final List<Column> known;
  private final ColumnRules rules;
  private final NullMarkers nulls;
  private final @Nullable NumberMarks marks;
  private final Map<String, Field> fields = new LinkedHashMap<>();
  private final Map<String, TypeGuesser> folders = new LinkedHashMap<>();

  /** For each name in a header so far, the name of its field, which may be spelt otherwise. */
  private final Map<String, String> fieldByHeaderName = new LinkedHashMap<>();

  private final Set<String> sources = new HashSet<>();
  private final List<Field> fieldsInRow = new ArrayList<>();

  private static final class Field {
    private final TypeGuesser typeGuesser = new TypeGuesser();
    private final Set<String> sources = new HashSet<>();
    private int values;
    private @Nullable ColumnType sourceType;
  }

  public ColumnGuesser(List<Column> known, ColumnRules rules) {
    this.known = known;
    this.rules = rules;
    this.nulls = new NullMarkers(rules.notation());
    this.marks = rules.notation().hasNumberMarks() ? new NumberMarks(rules.notation()) : null;
  }

  void accept(String written, FieldKind kind, byte[] utf8, int from, int to) {
    String name = fieldByHeaderName.getOrDefault(written, written);
    if (known.size() + fields.size() >= MAX_COLUMNS && !fields.containsKey(name)) {
      throw new TxnException(
          ErrorCode.COLUMNS_NOT_GUESSED,
          "the input has more than "
              + MAX_COLUMNS
              + " different fields, which is too many to guess",
          "declare the \"columns\" that you need, with \"extra_columns: ignore\"");
    }
    Field field = fields.computeIfAbsent(name, absent -> new Field());
    if (kind != FieldKind.NULL && field.values < SAMPLE_SIZE && !nulls.matches(utf8, from, to)) {
      field.values++;
      field.typeGuesser.add(kind, asPlain(kind, TypeGuesser.textOf(utf8, from, to)));
    }
    fieldsInRow.add(field);
  }

  void endRow(String source) {
    if (!fieldsInRow.isEmpty()) {
      sources.add(source);
      fieldsInRow.forEach(field -> field.sources.add(source));
      fieldsInRow.clear();
    }
  }

  /**
   * Lets each new name stand for an earlier header's field, if only case or separators differ and
   * this header lacks that field.
   */
  void useHeader(List<String> names) {
    Set<String> present =
        names.stream()
            .map(name -> fieldByHeaderName.getOrDefault(name, name))
            .collect(Collectors.toSet());
    Map<String, String> absent = new HashMap<>();
    fieldByHeaderName.values().stream()
        .filter(field -> !present.contains(field))
        .forEach(field -> absent.putIfAbsent(FieldNames.normalize(field), field));
    for (String name : names) {
      fieldByHeaderName.computeIfAbsent(
          name, key -> requireNonNullElse(absent.remove(FieldNames.normalize(name)), name));
    }
  }

  /** Takes the values of an input's folders, as {@link HivePartitions#of} gives them. */
  public void useFolders(Map<String, String> values) {
    values.forEach(
        (name, value) -> {
          TypeGuesser guesser = folders.computeIfAbsent(name, absent -> new TypeGuesser());
          if (!value.isEmpty()) {
            guesser.add(FieldKind.UNTYPED, HivePartitions.withoutPadding(value));
          }
        });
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

  /**
   * The known columns, and after them a guess for each new field, and for each new name of a
   * folder.
   */
  public List<Column> columns() {
    List<Column> columns = new ArrayList<>(known);
    fields.forEach(
        (name, field) ->
            columns.add(
                new Column(
                    rules.uniqueColumnName(name, columns),
                    inZone(requireNonNullElse(field.sourceType, field.typeGuesser.type())),
                    List.of(name),
                    !known.isEmpty() || field.sources.size() < sources.size(),
                    List.of(),
                    true)));
    folders.forEach(
        (name, guesser) -> {
          if (columns.stream().noneMatch(column -> column.from().contains(name))) {
            columns.add(
                new Column(
                    rules.uniqueColumnName(name, columns),
                    guesser.type(),
                    ColumnRules.fromFolder(name),
                    true,
                    List.of(),
                    true));
          }
        });
    return List.copyOf(columns);
  }

  private ColumnType inZone(ColumnType type) {
    return type.kind() == ColumnType.Kind.TIMESTAMP && rules.notation().zone() != null
        ? ColumnType.of(ColumnType.Kind.TIMESTAMPTZ)
        : type;
  }

  /**
   * Rewrites a number or a time that is written as the settings say in the plain form, from which
   * its type is guessed.
   */
  private String asPlain(FieldKind kind, String text) {
    if (rules.notation().zone() != null
        && text.matches("\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?Z?")) {
      return text.substring(0, "2026-01-31 23:59:00".length()).replace(' ', 'T') + "Z";
    } else if (marks == null || kind != FieldKind.UNTYPED) {
      return text;
    }
    try {
      return marks.toPlain(text);
    } catch (BadValueException e) {
      return text.matches("-?[\\d.]+([eE][-+]?\\d+)?") ? "" : text;
    }
  }
}
