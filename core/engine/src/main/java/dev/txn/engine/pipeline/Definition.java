package dev.txn.engine.pipeline;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.engine.support.Secrets;
import dev.txn.engine.support.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes one version of a pipeline file, as the log stores it. It holds no secret: plugin
 * settings appear only as digests, and variables in the SQL are not filled in.
 *
 * @param columns each declared column's type, by name
 * @param steps each step's SQL, by name; likewise {@code checks} and {@code outputs}
 * @param rest everything else that the SQL is bound with: lookups, dedupe and the outputs' keys
 * @param sections a digest of the content under each top-level key; null in format 1
 * @param filled a digest of each query that has variables, with their values; null if none has
 */
public record Definition(
    String mode,
    String emitter,
    Map<String, String> columns,
    Map<String, String> steps,
    Map<String, String> checks,
    Map<String, String> outputs,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable List<String> rest,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, String> sections,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, String> filled) {
  private static final String DEDUPE = "dedupe ";

  /**
   * The top-level keys that cannot change a record or a row. Every other key is compared, so a key
   * added later cannot be forgotten.
   */
  private static final Set<String> OPERATIONAL_KEYS =
      Set.of(
          "name",
          "state",
          "include",
          "env_file",
          "retry",
          "timeout",
          "memory",
          "max_pending",
          "keep",
          "spark",
          "on_bad_record",
          "max_rejects");

  /**
   * The top-level keys that take effect only after records have been read, rejected and
   * deduplicated.
   */
  private static final Set<String> SQL_KEYS = Set.of("lookups", "steps", "checks", "outputs");

  /** The key under which the log stores this definition. Equal definitions share one entry. */
  public String key() {
    return Json.keyOf(this);
  }

  /** Whether both definitions produce the same rows from the same input, as far as is known. */
  public boolean stagesSameRowsAs(Definition other) {
    return withoutSections().key().equals(other.withoutSections().key())
        && sectionsAgree(other, key -> !OPERATIONAL_KEYS.contains(key));
  }

  /**
   * Whether both definitions reject and drop the same records of the same input, as far as is
   * known.
   */
  public boolean keepsSameRecordsAs(Definition other) {
    return emitter.equals(other.emitter)
        && columns.equals(other.columns)
        && dedupeKey().equals(other.dedupeKey())
        && sectionsAgree(other, key -> !OPERATIONAL_KEYS.contains(key) && !SQL_KEYS.contains(key));
  }

  /** Whether the settings that come before the SQL are the same, as far as is known. */
  public boolean feedsSqlAs(Definition other) {
    return sectionsAgree(
        other,
        key ->
            !OPERATIONAL_KEYS.contains(key) && (key.equals("lookups") || !SQL_KEYS.contains(key)));
  }

  /** The digest of a query with its variables filled in. The values of secrets do not count. */
  public static String digestOf(Query query, Secrets secrets) {
    return Json.keyOf(secrets.mask(query.sql()));
  }

  /** The column with the type that this definition declared for it, if it did. */
  public Column withDeclaredType(Column column) {
    String type = columns.get(column.name());
    return type == null || type.equals(column.type().toString())
        ? column
        : new Column(column.name(), ColumnType.parse(type), column.from(), column.optional());
  }

  /**
   * The columns that this definition read a batch with: those that it declared, and then those that
   * were guessed. It does not store their other settings, so those are as in {@code today}.
   */
  public List<Column> columnsFrom(List<Column> today, List<Column> prepared) {
    Stream<Column> declared =
        columns.entrySet().stream()
            .map(
                column ->
                    today.stream()
                        .filter(each -> each.name().equals(column.getKey()))
                        .findFirst()
                        .map(this::withDeclaredType)
                        .orElseGet(
                            () ->
                                new Column(column.getKey(), ColumnType.parse(column.getValue()))));
    return Stream.concat(declared, prepared.stream().filter(Column::guessed)).toList();
  }

  /**
   * The line of {@code rest} for these, as in {@code dedupe [id], orders [no]}. It stays text,
   * since it is part of the {@link #key} of definitions that are stored already.
   */
  static Optional<String> lineOf(List<Dedupe> dedupes) {
    return dedupes.isEmpty()
        ? Optional.empty()
        : Optional.of(
            dedupes.stream()
                .map(dedupe -> (dedupe.stream() + " " + dedupe.key()).strip())
                .collect(Collectors.joining(", ", DEDUPE, "")));
  }

  /** The columns of {@code dedupe}, as in {@code [id]}. */
  public Optional<String> dedupeKey() {
    return Stream.ofNullable(rest)
        .flatMap(List::stream)
        .filter(line -> line.startsWith(DEDUPE))
        .map(line -> line.substring(DEDUPE.length()))
        .findFirst();
  }

  /** The parts of {@link #dedupeKey} that apply to these streams: theirs, and the top-level one. */
  public Set<String> dedupeKeysOf(List<String> streams) {
    return dedupeKey().stream()
        .flatMap(all -> Stream.of(all.split("(?<=]), ")))
        .filter(
            key ->
                key.startsWith("[")
                    || streams.stream().anyMatch(name -> key.startsWith(name + " [")))
        .collect(Collectors.toSet());
  }

  /** A copy in which these outputs have their new names. */
  public Definition withOutputsRenamed(Map<String, String> names) {
    Map<String, String> queries = new LinkedHashMap<>(outputs);
    Map<String, String> digests = new TreeMap<>(requireNonNullElse(filled, Map.of()));
    names.forEach(
        (old, name) -> {
          move(queries, old, name);
          move(digests, Query.labelOfOutput(old), Query.labelOfOutput(name));
        });
    return new Definition(
        mode,
        emitter,
        columns,
        steps,
        checks,
        queries,
        rest,
        sections,
        digests.isEmpty() ? null : digests);
  }

  private static void move(Map<String, String> map, String from, String to) {
    Optional.ofNullable(map.remove(from)).ifPresent(value -> map.put(to, value));
  }

  private Definition withoutSections() {
    return new Definition(mode, emitter, columns, steps, checks, outputs, rest, null, null);
  }

  private boolean sectionsAgree(Definition other, Predicate<String> counts) {
    Map<String, String> ours = sections;
    Map<String, String> theirs = other.sections;
    return ours == null
        || theirs == null
        || Stream.concat(ours.keySet().stream(), theirs.keySet().stream())
            .filter(counts)
            .allMatch(key -> Objects.equals(ours.get(key), theirs.get(key)));
  }
}
