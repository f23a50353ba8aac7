package dev.txn.engine.yaml;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reads {@code columns}, in the short and the long form. */
final class ColumnsReader {
  private final Binder binder;
  private final Problems problems;

  ColumnsReader(Binder binder, Problems problems) {
    this.binder = binder;
    this.problems = problems;
  }

  /**
   * Reads the columns. If {@code offered} is not empty, those are the only fields that there are.
   */
  Optional<List<Column>> read(Node.Entry declaration, List<Column> offered) {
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
              }
              for (Node.Entry entry : section.entries()) {
                if (section.isCutOff(entry)) {
                  section.reportCutOff(entry);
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

  private Optional<Column> column(Node.Entry entry) {
    if (!(entry.value() instanceof Node.Mapping mapping)) {
      return binder.value(entry, ColumnType.class).map(type -> new Column(entry.key(), type));
    }
    Section section = new Section(mapping, entry.place(), problems);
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
    section.finish("column \"" + entry.key() + "\"", true);
    return type.map(known -> new Column(entry.key(), known, from, optional));
  }

  private List<String> names(Node.Entry from) {
    List<Node> items =
        from.value() instanceof Node.Sequence list ? list.items() : List.of(from.value());
    return items.stream()
        .flatMap(item -> binder.text(new Node.Entry(from.key(), item.place(), item)).stream())
        .toList();
  }
}
