package dev.txn.engine.yaml;

import dev.txn.api.rows.Format;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Lookup;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Reads {@code lookups}. Each lookup has a format as its {@code type}, that format's settings, a
 * path and optionally columns.
 */
record LookupSection(
    Path folder, PluginChooser chooser, SettingsBinder binder, ProblemCollector problems) {
  private static final String KEY = "lookups";

  /** The number of lookups in the file, valid or not. */
  static int count(YamlSection top) {
    return top.take(KEY)
        .map(entry -> entry.value() instanceof YamlNode.Mapping all ? all.entries().size() : 1)
        .orElse(0);
  }

  List<Lookup> read(YamlSection top) {
    return top
        .take(KEY)
        .flatMap(binder::section)
        .map(YamlSection::entries)
        .orElse(List.of())
        .stream()
        .filter(entry -> SqlSections.checkNameNotReserved(entry, "lookup", problems))
        .flatMap(entry -> binder.section(entry).flatMap(section -> lookup(entry, section)).stream())
        .toList();
  }

  private Optional<Lookup> lookup(YamlNode.Entry entry, YamlSection section) {
    Optional<String> type =
        section.require("type", "csv, xlsx, jsonl, lines, logfmt or parquet").flatMap(binder::text);
    Optional<Path> file =
        section.require("path", "the file to read").flatMap(path -> binder.value(path, Path.class));
    boolean isParquet = type.equals(Optional.of(Format.PARQUET));
    Optional<PluginChooser.ChosenFormat> format =
        type.filter(name -> !isParquet)
            .flatMap(name -> chooser.format(name, section.placeOf("type"), section));
    Optional<ColumnRules> columns =
        isParquet
            ? Optional.of(new ColumnRules(List.of(), ColumnRules.Extra.ADD))
            : format.flatMap(
                chosen ->
                    new ColumnsReader(binder, problems, false)
                        .rules(section, chosen.fields(), true));
    section.finish("lookup \"" + entry.key() + "\"", columns.isPresent());
    if (columns.filter(ColumnRules::origin).isPresent()) {
      problems.add(section.placeOf("origin"), "a lookup has no \"origin\"", "leave it out");
    }
    if (columns.filter(ColumnRules::hivePartitions).isPresent()) {
      problems.add(
          section.placeOf("hive_partitions"),
          "a lookup has no \"hive_partitions\"",
          "leave it out");
    }
    return file.flatMap(
        path ->
            columns.map(
                rules ->
                    new Lookup(
                        entry.key(),
                        path,
                        (path.startsWith(folder) ? folder.relativize(path) : path).toString(),
                        format.map(PluginChooser.ChosenFormat::format).orElse(null),
                        rules,
                        entry.place())));
  }
}
