package dev.txn.cli.init;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldNames;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.process.local.SampleListener.Sampled;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Chooses each column's type and settings from its sampled values. It goes beyond the engine's
 * guess, since the user sees the result before the first run.
 */
final class ColumnProposer {
  private static final Pattern NULL_MARKER =
      Pattern.compile("(?i)\\\\N|#?N/A|NA|n\\.a\\.|\\(?null\\)?|none|nil|NaN|NaT|-{1,3}|[?.–—]");

  private static final Pattern LIKE_A_NUMBER =
      Pattern.compile("[-+(\\p{Sc} ]*+[.,]?\\d[\\d.,'\\h]*+([eE][-+]?\\d+)?[\\p{Sc})]*");
  private static final Pattern FAILED_FORMULA =
      Pattern.compile("(?i)#[\\p{L}/0]+[!?]|[-+]?(inf|infinity|∞)");
  private static final Pattern UNLIKE_A_NAME = Pattern.compile("(?is).*\\d.*|true|false");

  private ColumnProposer() {}

  /**
   * Whether some column's name is of another kind than its values, so that the header cannot be a
   * record.
   */
  static boolean hasEvidentHeader(Trial trial) {
    return trial.sample().columns().stream()
        .anyMatch(
            column -> {
              String name = column.from().get(0);
              List<String> values = withoutMarkers(valuesOf(column, trial));
              Predicate<String> isData =
                  name.matches("\\p{L}.*\\d.*")
                      ? LIKE_A_NUMBER.asMatchPredicate()
                      : UNLIKE_A_NAME.asMatchPredicate();
              return !isOfFolder(column)
                  && !isNullMarker(name)
                  && !name.matches("column\\d+")
                  && !isData.test(name)
                  && !values.isEmpty()
                  && 2 * values.stream().filter(isData).count() >= values.size();
            });
  }

  static boolean isNullMarker(String value) {
    return NULL_MARKER.matcher(value.strip()).matches();
  }

  /** Returns the columns just as the engine has guessed them. */
  static List<ProposedColumn> asGuessed(Trial trial) {
    List<Sampled> records = trial.goodRecords();
    return trial.sample().columns().stream()
        .map(
            column -> {
              String field = column.from().get(0);
              ProposedColumn plain = new ProposedColumn(column.name(), column.type());
              ProposedColumn named =
                  field.equals(column.name()) ? plain : plain.with("from", YamlText.value(field));
              boolean isSometimesAbsent =
                  trial.draft().isTable()
                      ? column.optional()
                      : records.stream().anyMatch(record -> !record.fields().containsKey(field));
              return isSometimesAbsent && !isOfFolder(column)
                  ? named.with("optional", "true")
                  : named;
            })
        .toList();
  }

  /**
   * Returns the columns with the best types that their values allow.
   *
   * @param asWritten a trial of the same records, in which no value was rewritten for the guess
   */
  static List<ProposedColumn> propose(Trial trial, Trial asWritten) {
    List<Column> guessed = trial.sample().columns();
    List<List<String>> values =
        guessed.stream().map(column -> valuesOf(column, asWritten)).toList();
    NumberProposer numbers =
        new NumberProposer(values.stream().map(ColumnProposer::withoutMarkers).toList());
    List<ProposedColumn> plain = asGuessed(trial);
    return IntStream.range(0, plain.size())
        .mapToObj(
            i -> {
              ProposedColumn column = improve(plain.get(i), values.get(i), numbers, trial.draft());
              List<String> filled = withoutMarkers(values.get(i));
              if (column.type().dataType().isNumber()) {
                return explainNan(TimeProposer.explainSerialDays(column, filled), values.get(i));
              }
              boolean isText =
                  column.type().kind() == ColumnType.Kind.VARCHAR
                      || column.type().kind() == ColumnType.Kind.JSON;
              return isText && column.comment().isEmpty()
                  ? explainText(column, filled, guessed.get(i).from().get(0), asWritten)
                  : column;
            })
        .toList();
  }

  private static ProposedColumn improve(
      ProposedColumn column, List<String> values, NumberProposer numbers, PipelineDraft draft) {
    List<String> filled = withoutMarkers(values);
    ColumnType.Kind kind = column.type().kind();
    if (filled.isEmpty()) {
      return column;
    } else if (kind == ColumnType.Kind.JSON && filled.get(0).startsWith("{")) {
      return column.noting(
          "a column with from: /" + column.name() + "/FIELD takes one field of this");
    } else if (column.type().dataType().isNumber() && numbers.doubtsPointsIn(filled)) {
      return numbers.propose(column, filled, false).orElse(column);
    } else if (column.type().dataType().isNumber()) {
      return TimeProposer.fromEpoch(column, filled).orElse(column);
    } else if (kind != ColumnType.Kind.VARCHAR && kind != ColumnType.Kind.JSON) {
      return column;
    }
    Set<String> markers =
        values.stream()
            .filter(value -> value.isBlank() || isNullMarker(value))
            .map(String::strip)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    if (draft.has("nulls")) {
      markers.remove("\\N");
    }
    if (draft.has("nulls") && !markers.isEmpty()) {
      markers.add("\\N");
    }
    ProposedColumn marked =
        markers.isEmpty() ? column : column.with("nulls", YamlText.list(markers));
    return asBoolean(marked, filled)
        .or(() -> TimeProposer.fromText(marked, filled))
        .or(() -> numbers.propose(marked, filled, !markers.isEmpty()))
        .map(
            proposed ->
                proposed.type().equals(column.type())
                    ? new ProposedColumn(
                        column.name(),
                        column.type(),
                        column.settings(),
                        proposed.comment(),
                        proposed.isDoubtful())
                    : proposed)
        .orElse(column);
  }

  /** NaN is the one marker that is also a value of a type that gets markers. */
  private static ProposedColumn explainNan(ProposedColumn column, List<String> values) {
    return values.stream()
        .map(String::strip)
        .filter(value -> value.equalsIgnoreCase("NaN") && column.settings().containsKey("nulls"))
        .findFirst()
        .map(
            nan ->
                column.alsoDoubting(
                    "\"nulls\" turns "
                        + nan
                        + " into NULL; to keep it as a value, declare double and take it out of"
                        + " \"nulls\""))
        .orElse(column);
  }

  /** Names a cell that keeps a column of numbers or dates from having such a type. */
  private static ProposedColumn explainText(
      ProposedColumn column, List<String> values, String field, Trial trial) {
    Predicate<String> isDate = TimeProposer.LIKE_A_TIME.asMatchPredicate();
    Predicate<String> isNumber = LIKE_A_NUMBER.asMatchPredicate().and(isDate.negate());
    boolean hasDates =
        values.stream().filter(isDate).count() > values.stream().filter(isNumber).count();
    List<String> odd =
        values.stream()
            .filter(value -> !(hasDates ? isDate : isNumber).test(value.strip()))
            .toList();
    long words = odd.stream().filter(FAILED_FORMULA.asMatchPredicate().negate()).count();
    if (odd.isEmpty() || values.size() - odd.size() < Math.max(1, words)) {
      return column;
    }
    String place =
        trial.goodRecords().stream()
            .filter(record -> odd.get(0).equals(record.fields().get(field)))
            .findFirst()
            .map(record -> " at " + record.source() + ":" + record.line())
            .orElse("");
    return column.doubting(
        "it is not a "
            + (hasDates ? "date" : "number")
            + " because of values such as \""
            + odd.get(0)
            + "\""
            + place
            + "; if those mean NULL, declare its type with \"nulls\""
            + (odd.get(0).matches("(?i)[-+]?inf(inity)?")
                ? ", and to keep infinity, declare double"
                : ""));
  }

  private static Optional<ProposedColumn> asBoolean(ProposedColumn column, List<String> values) {
    return Optional.of(column.as(ColumnType.of(ColumnType.Kind.BOOLEAN)))
        .filter(proposed -> values.stream().allMatch(value -> value.matches("(?i)true|false")));
  }

  private static List<String> withoutMarkers(List<String> values) {
    return values.stream().filter(value -> !value.isBlank() && !isNullMarker(value)).toList();
  }

  /** The different values of a column, under any spelling of its field. */
  private static List<String> valuesOf(Column column, Trial trial) {
    String field = column.from().get(0);
    Map<String, Boolean> isAlike = new HashMap<>();
    Predicate<String> isSpelling =
        name ->
            trial.draft().isTable()
                && isAlike.computeIfAbsent(
                    name, key -> FieldNames.normalize(key).equals(FieldNames.normalize(field)));
    return trial.goodRecords().stream()
        .map(Sampled::fields)
        .map(
            fields ->
                fields.containsKey(field)
                    ? fields.get(field)
                    : fields.keySet().stream()
                        .filter(isSpelling)
                        .findFirst()
                        .map(fields::get)
                        .orElse(""))
        .filter(value -> !value.isEmpty())
        .distinct()
        .toList();
  }

  private static boolean isOfFolder(Column column) {
    return column.from().equals(ColumnRules.fromFolder(column.from().get(0)));
  }
}
