package dev.txn.engine.yaml;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.rows.TimePatternParser;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads {@code columns}, in the short and the long form, with {@code extra_columns} and {@code
 * origin}.
 */
final class ColumnsReader {
  /** Limited because each chunk allocates room for thousands of values of every column. */
  private static final int MAX_COLUMNS = 5000;

  private final SettingsBinder binder;
  private final ProblemCollector problems;

  private final boolean parquet;

  ColumnsReader(SettingsBinder binder, ProblemCollector problems, boolean parquet) {
    this.parquet = parquet;
    this.binder = binder;
    this.problems = problems;
  }

  /** Reads the columns. If {@code offered} is not empty, the source has only those fields. */
  Optional<ColumnRules> rules(YamlSection emitter, List<Column> offered, boolean canGuess) {
    Optional<ColumnRules.Extra> extra =
        emitter
            .take("extra_columns")
            .flatMap(entry -> binder.value(entry, ColumnRules.Extra.class));
    boolean origin =
        emitter.take("origin").flatMap(entry -> binder.value(entry, Boolean.class)).orElse(false);
    Optional<YamlNode.Entry> declaration =
        canGuess || !offered.isEmpty()
            ? emitter.take("columns")
            : emitter.require(
                "columns", "name each with its type on the lines below it, as in \"id: bigint\"");
    return declaration
        .map(entry -> read(entry, offered))
        .orElse(Optional.of(offered))
        .flatMap(
            columns -> {
              if (origin
                  && columns.stream().anyMatch(column -> ColumnRules.isOrigin(column.name()))) {
                problems.add(
                    emitter.placeOf("origin"),
                    "\"origin\" adds the columns _file and _line, and one of these names is taken",
                    "rename that column");
                return Optional.empty();
              }
              return Optional.of(
                  new ColumnRules(
                      columns,
                      extra.orElse(
                          columns.isEmpty() ? ColumnRules.Extra.ADD : ColumnRules.Extra.IGNORE),
                      origin));
            });
  }

  private Optional<List<Column>> read(YamlNode.Entry declaration, List<Column> offered) {
    int before = problems.count();
    List<Column> columns = new ArrayList<>();
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    List<String> fields = offered.stream().map(Column::name).toList();
    binder
        .section(declaration)
        .ifPresent(
            section -> {
              if (section.entries().isEmpty()) {
                problems.add(
                    declaration.place(),
                    "\"columns\" is empty",
                    "name each with its type, as in \"id: bigint\"");
              } else if (section.entries().size() > MAX_COLUMNS) {
                problems.add(
                    declaration.place(),
                    "a batch can have at most " + MAX_COLUMNS + " columns",
                    "declare only those that the SQL needs");
                return;
              }
              for (YamlNode.Entry entry : section.entries()) {
                if (section.isSplitAtComma(entry)) {
                  section.reportSplitAtComma(entry);
                } else if (entry.key().isEmpty()
                    || entry.key().indexOf(0) >= 0
                    || !names.add(entry.key())) {
                  problems.add(
                      entry.place(),
                      "a column needs a name of its own, and SQL ignores case",
                      "choose another name, and give the field's as {type: ..., from: ...}");
                } else {
                  column(entry)
                      .ifPresent(
                          column -> {
                            columns.add(column);
                            if (!fields.isEmpty() && Collections.disjoint(fields, column.from())) {
                              String wanted = column.from().get(0);
                              problems.add(
                                  entry.place(),
                                  "this emitter gives no field \"" + wanted + "\"",
                                  Suggestions.hint(wanted, fields));
                            }
                          });
                }
              }
            });
    return problems.count() == before ? Optional.of(List.copyOf(columns)) : Optional.empty();
  }

  private Optional<Column> column(YamlNode.Entry entry) {
    if (!(entry.value() instanceof YamlNode.Mapping mapping)) {
      return binder.value(entry, ColumnType.class).map(type -> new Column(entry.key(), type));
    }
    YamlSection section = new YamlSection(mapping, entry.place(), problems);
    Optional<ColumnType> type =
        section
            .require("type", "such as varchar or bigint")
            .flatMap(found -> binder.value(found, ColumnType.class));
    List<String> from =
        section
            .take("from")
            .map(this::names)
            .filter(names -> !names.isEmpty())
            .orElse(List.of(entry.key()));
    boolean optional =
        section.take("optional").flatMap(found -> binder.value(found, Boolean.class)).orElse(false);
    List<String> format = section.take("format").map(this::names).orElse(List.of());
    section.finish("column \"" + entry.key() + "\"", true);
    if (!format.isEmpty() && type.isPresent()) {
      checkFormat(format, type.get(), section.placeOf("format"));
    }
    return type.map(known -> new Column(entry.key(), known, from, optional, format, false));
  }

  private void checkFormat(List<String> format, ColumnType type, FilePosition place) {
    if (parquet) {
      problems.add(
          place,
          "Parquet has types, so its columns take no \"format\"",
          "read it as varchar, and use strptime() in SQL");
      return;
    }
    try {
      TimePatternParser.check(format, type.kind());
    } catch (IllegalArgumentException e) {
      problems.add(
          place,
          String.valueOf(e.getMessage()),
          "a format is like \"%d.%m.%Y\" for a date, or \"%Y-%m-%d %H:%M:%S %z\" for a"
              + " timestamptz");
    }
  }

  private List<String> names(YamlNode.Entry from) {
    List<YamlNode> items =
        from.value() instanceof YamlNode.Sequence list ? list.items() : List.of(from.value());
    return items.stream()
        .flatMap(item -> binder.text(new YamlNode.Entry(from.key(), item.place(), item)).stream())
        .toList();
  }
}
