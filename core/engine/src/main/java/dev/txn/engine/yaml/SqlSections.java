package dev.txn.engine.yaml;

import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.engine.keyed.StateCommitterFactory;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Dedupe;
import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.pipeline.Lookup;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.plugin.CommitterPlugin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads {@code dedupe}, {@code steps}, {@code checks} and {@code outputs}. */
final class SqlSections {
  private static final Pattern OUTPUT_NAME =
      Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_ .-]{0,99}");

  private final PluginChooser chooser;
  private final SettingsBinder binder;
  private final ProblemCollector problems;
  private final @Nullable Dedupe dedupe;
  private final List<Query> steps;
  private final List<Query> checks;
  private final List<Transform.Result> results = new ArrayList<>();
  private final List<Pipeline.Output> outputs = new ArrayList<>();

  /** Reads the sections. A file without outputs gets one, of the type {@code defaultOutput}. */
  SqlSections(
      YamlSection top,
      String defaultOutput,
      PluginChooser chooser,
      SettingsBinder binder,
      ProblemCollector problems) {
    this.chooser = chooser;
    this.binder = binder;
    this.problems = problems;
    dedupe =
        top.take("dedupe")
            .flatMap(
                entry ->
                    binder
                        .value(entry, Dedupe.Settings.class)
                        .map(found -> new Dedupe(found.key(), found.within(), entry.place())))
            .orElse(null);
    steps = queries(top, "step");
    checks = queries(top, "check");
    List<YamlNode.Entry> declared =
        top.take("outputs").flatMap(binder::section).map(YamlSection::entries).orElse(List.of());
    if (declared.isEmpty()) {
      YamlNode.Entry type =
          new YamlNode.Entry(
              "type",
              FilePosition.START,
              new YamlNode.Scalar(defaultOutput, false, FilePosition.START));
      readOutput(
          new YamlNode.Entry(
              defaultOutput,
              FilePosition.START,
              new YamlNode.Mapping(List.of(type), false, FilePosition.START)));
    }
    declared.forEach(this::readOutput);
  }

  List<Pipeline.Output> outputs() {
    return List.copyOf(outputs);
  }

  Transform transform(
      ColumnRules columns,
      boolean parquet,
      Transform.Range range,
      Path folder,
      List<Lookup> lookups) {
    return new Transform(
        columns.declared(),
        columns.origin(),
        parquet,
        range,
        folder,
        dedupe,
        lookups,
        steps,
        checks,
        List.copyOf(results));
  }

  private List<Query> queries(YamlSection top, String role) {
    List<Query> queries = new ArrayList<>();
    top.take(role + "s")
        .flatMap(binder::section)
        .ifPresent(
            section -> {
              for (YamlNode.Entry entry : section.entries()) {
                if (section.isSplitAtComma(entry)) {
                  section.reportSplitAtComma(entry);
                } else if (!role.equals("step") || checkNameNotReserved(entry, role, problems)) {
                  query(role, entry.key(), entry).ifPresent(queries::add);
                }
              }
            });
    return List.copyOf(queries);
  }

  /**
   * Whether the entry's name is allowed for a SQL table. Reports a problem if the name is reserved.
   */
  static boolean checkNameNotReserved(
      YamlNode.Entry entry, String role, ProblemCollector problems) {
    boolean isTaken = entry.key().matches("(?is)batch|txn_.*");
    if (isTaken) {
      problems.add(
          entry.place(),
          "a " + role + " cannot be called \"" + entry.key() + "\"",
          "\"batch\" and names that start with txn_ are taken");
    }
    return !isTaken;
  }

  private Optional<Query> query(String role, String name, YamlNode.Entry entry) {
    return binder
        .text(entry)
        .map(
            sql ->
                new Query(
                    role,
                    name,
                    sql,
                    ((YamlNode.Scalar) entry.value()).text(),
                    entry.value().place()));
  }

  @SuppressWarnings("rawtypes") // A class literal cannot have type arguments.
  private void readOutput(YamlNode.Entry entry) {
    String name = entry.key();
    if (!OUTPUT_NAME.matcher(name).matches()) {
      problems.add(
          entry.place(),
          "an output cannot be called \"" + name + "\"",
          "use up to 100 letters, digits, spaces and _ . -");
    }
    binder
        .section(entry)
        .ifPresent(
            section -> {
              Optional<Query> query =
                  section
                      .take("sql")
                      .map(sql -> query("output", name, sql))
                      .orElse(Optional.of(Query.wholeBatch(name, entry.place())));
              Optional<CommitterPlugin<?>> committer =
                  chooser
                      .<CommitterFactory>choose(
                          section, "output type", List.of(CommitterFactory.class))
                      .flatMap(
                          named -> {
                            CommitterFactory<?> factory = named.first();
                            Optional<? extends Record> settings =
                                binder.record(factory.settings(), section);
                            section.finish("output \"" + name + "\"", true);
                            return settings.map(
                                bound -> CommitterPlugin.of(named.type(), factory, bound));
                          });
              committer.ifPresent(
                  bound ->
                      add(new Pipeline.Output(name, bound, namedInMerge(section), entry.place())));
              // The SQL of an output with other problems is still checked.
              query.ifPresent(
                  sql ->
                      results.add(
                          new Transform.Result(
                              sql,
                              committer.map(CommitterPlugin::staging).orElse(Encoding.JSONL),
                              committer.map(CommitterPlugin::layout).orElse(FileLayout.PLAIN))));
            });
  }

  private static Set<String> namedInMerge(YamlSection output) {
    return output.find("merge").map(YamlNode.Entry::value).orElse(null)
            instanceof YamlNode.Mapping rules
        ? rules.entries().stream()
            .map(rule -> rule.key().toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet())
        : Set.of();
  }

  private void add(Pipeline.Output output) {
    if (output.committer().factory() instanceof StateCommitterFactory) {
      if (output.name().matches("(?is)transactions|rejects|txn_.*")
          || outputs.stream().anyMatch(earlier -> earlier.name().equalsIgnoreCase(output.name()))) {
        problems.add(
            output.place(),
            "txn query could not tell output \"" + output.name() + "\" from another table",
            "give it another name");
      }
      outputs.add(output);
      return;
    }
    Optional<String> destination = output.committer().destination();
    for (Pipeline.Output earlier : outputs) {
      if (destination.isPresent()
          && output.committer().factory().isExclusive()
          && destination.equals(earlier.committer().destination())) {
        problems.add(
            output.place(),
            "outputs \""
                + earlier.name()
                + "\" and \""
                + output.name()
                + "\" both write to "
                + destination.get(),
            "give each a place of its own, since a destination holds one mark for each pipeline");
      }
    }
    outputs.add(output);
  }
}
