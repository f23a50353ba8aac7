package dev.txn.cli.init;

import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.ColumnType;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A column as {@code txn init} writes it.
 *
 * @param settings the keys of its long form other than the type, with values in YAML
 * @param comment what the user may want to change; may be empty
 * @param isDoubtful whether the comment is also shown as a warning
 */
record ProposedColumn(
    String name,
    ColumnType type,
    Map<String, String> settings,
    String comment,
    boolean isDoubtful) {
  ProposedColumn(String name, ColumnType type) {
    this(name, type, Map.of(), "", false);
  }

  ProposedColumn as(ColumnType other) {
    return new ProposedColumn(name, other, settings, comment, isDoubtful);
  }

  ProposedColumn with(String key, String yaml) {
    Map<String, String> more = new LinkedHashMap<>(settings);
    more.put(key, yaml);
    return new ProposedColumn(name, type, more, comment, isDoubtful);
  }

  ProposedColumn noting(String text) {
    return new ProposedColumn(name, type, settings, text, false);
  }

  ProposedColumn doubting(String text) {
    return new ProposedColumn(name, type, settings, text, true);
  }

  ProposedColumn alsoDoubting(String text) {
    return doubting(comment.isEmpty() ? text : comment + "; " + text);
  }

  String toYaml() {
    String definition =
        settings.isEmpty()
            ? type.toString()
            : settings.entrySet().stream()
                .map(setting -> ", " + setting.getKey() + ": " + setting.getValue())
                .collect(joining("", "{type: " + YamlText.value(type.toString()), "}"));
    return "    " + YamlText.key(name) + ": " + definition + YamlText.comment(comment) + "\n";
  }
}
