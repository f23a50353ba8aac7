package dev.txn.engine.rows;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.FieldNames;
import dev.txn.api.rows.InputListener;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.support.Suggestions;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Watches the fields of a batch's inputs. It applies {@code extra_columns} to those that no column
 * names, and notices a declared column whose field no record has.
 */
public class FieldObserver implements InputListener {
  /** The most names that are remembered in order to suggest one of them. */
  private static final int MAX_NAMES = 2000;

  private final List<Column> columns;
  private final ColumnRules rules;
  private final ColumnGuesser guesser;
  private final boolean guessesFields;
  private final Set<String> wanted;
  private final Set<String> seen = new LinkedHashSet<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private boolean hasNamedFields;
  private @Nullable String refusedField;

  public FieldObserver(List<Column> columns, ColumnRules rules) {
    this.columns = columns;
    this.rules = rules;
    this.guesser = new ColumnGuesser(columns, rules);
    this.guessesFields = rules.guessesFields(columns);
    this.wanted =
        columns.stream().flatMap(column -> column.from().stream()).collect(Collectors.toSet());
  }

  public static TxnException extraFieldError(String place, String field) {
    return new TxnException(
        ErrorCode.COLUMN_MISMATCH,
        place + ": no column takes the field \"" + field + "\", and extra_columns is fail",
        "declare it, or set \"extra_columns\" to add or ignore; then run the same command again");
  }

  public ColumnGuesser guesser() {
    return guesser;
  }

  /** What the user should know of the inputs so far. */
  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** Describes each declared column that is not optional, and whose field no record has had. */
  public List<String> describeAbsentColumns() {
    return columns.stream()
        .filter(
            column ->
                hasNamedFields
                    && !column.optional()
                    && !column.guessed()
                    && Collections.disjoint(column.from(), seen))
        .map(
            column ->
                "no record of the batch has the field \""
                    + column.from().get(0)
                    + "\", so the column \""
                    + column.name()
                    + "\" is NULL; "
                    + suggestFor(column.from().get(0))
                        .map(name -> "did you mean from: \"" + name + "\"? If not, ")
                        .orElse("if that is expected, ")
                    + "set \"optional: true\"")
        .toList();
  }

  @Override
  public void header(List<String> names) {
    if (guessesFields) {
      guesser.useHeader(names);
    }
  }

  @Override
  public void types(List<Column> fields) {
    fields.stream().map(Column::name).filter(wanted::contains).forEach(seen::add);
    if (guessesFields) {
      guesser.useSourceTypes(fields);
    }
  }

  @Override
  public void field(String name) {
    hasNamedFields = true;
    if (seen.size() < MAX_NAMES || wanted.contains(name)) {
      seen.add(name);
    }
  }

  @Override
  public void warn(String message) {
    if (warnings.size() < MAX_NAMES) {
      warnings.add(message);
    }
  }

  /** Takes a field of the unfinished row that no column names. */
  public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {
    if (guessesFields) {
      guesser.accept(name, kind, utf8, from, to);
    } else if (rules.extra() == ColumnRules.Extra.FAIL && refusedField == null) {
      refusedField = name;
    }
  }

  /**
   * Ends a row. With {@code extra_columns: fail}, an extra field fails the transaction, whatever
   * {@code on_bad_record} says.
   */
  public void endRow(String source, long line) {
    if (guessesFields) {
      guesser.endRow(source);
    } else if (refusedField != null) {
      throw extraFieldError(source + ":" + line, refusedField);
    }
  }

  boolean wantsExtraFields() {
    return guessesFields || rules.extra() == ColumnRules.Extra.FAIL;
  }

  void folders(Map<String, String> values) {
    seen.addAll(values.keySet());
    guesser.useFolders(values);
  }

  private Optional<String> suggestFor(String absent) {
    String outermost = absent.split("[.\\[]", 2)[0];
    if (!outermost.equals(absent) && seen.contains(outermost)) {
      return Optional.of("/" + absent.replace("]", "").replaceAll("[.\\[]", "/"));
    }
    List<String> free = seen.stream().filter(name -> !wanted.contains(name)).toList();
    return free.stream()
        .filter(name -> FieldNames.normalize(name).equals(FieldNames.normalize(absent)))
        .findFirst()
        .or(() -> Suggestions.nearest(absent, free));
  }
}
