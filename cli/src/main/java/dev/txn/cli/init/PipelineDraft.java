package dev.txn.cli.init;

import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.Format;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.process.local.ColumnSampler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Holds the settings that {@code txn init} is trying, and renders them as a pipeline file.
 *
 * @param settings the emitter's settings by key
 * @param isLog whether the files are assumed to grow and rotate
 * @param columns the columns to declare; empty to have them guessed
 * @param doubts what the user should check before the first run
 */
record PipelineDraft(
    InputFiles files,
    String emitter,
    Map<String, EmitterSetting> settings,
    boolean isLog,
    List<ProposedColumn> columns,
    List<String> doubts) {
  private static final String KEEP =
      """
      # txn keeps a compressed copy of what it reads, up to 1GiB, so that a replay works after a file
      # has changed or is gone. With 0s it keeps none, and a replay needs the files as they were.
      keep: {input: 7d}
      """;

  /** A setting's value in YAML, and why it was chosen. */
  record EmitterSetting(String yaml, String comment) {}

  PipelineDraft(InputFiles files, String emitter, boolean isLog) {
    this(files, emitter, Map.of(), isLog, List.of(), List.of());
  }

  PipelineDraft with(String key, String yaml) {
    return with(key, yaml, "");
  }

  PipelineDraft with(String key, String yaml, String comment) {
    Map<String, EmitterSetting> more = new LinkedHashMap<>(settings);
    more.put(key, new EmitterSetting(yaml, comment));
    return new PipelineDraft(files, emitter, more, isLog, columns, doubts);
  }

  PipelineDraft withColumns(List<ProposedColumn> declared) {
    return new PipelineDraft(files, emitter, settings, isLog, declared, doubts);
  }

  PipelineDraft doubting(String doubt) {
    return new PipelineDraft(
        files,
        emitter,
        settings,
        isLog,
        columns,
        Stream.concat(doubts.stream(), Stream.of(doubt)).toList());
  }

  boolean has(String key) {
    return settings.containsKey(key);
  }

  boolean isTable() {
    return emitter.equals("csv") || emitter.equals("xlsx");
  }

  /** Whether the format leaves the columns to the user. */
  boolean needsColumns() {
    return !emitter.equals("lines") && !emitter.equals(Format.PARQUET);
  }

  /**
   * Returns the smallest pipeline file with which the engine can take a sample, even of files that
   * have only just been written.
   */
  String toSamplingYaml() {
    return "name: sample\ncoordinator:\n  type: files\n  settle: 0s\n"
        + pathSettings()
        + emitterSection()
        + columnsSection("");
  }

  String toYaml(ColumnSampler.Sample sample) {
    return toYaml(
        columns.isEmpty()
            ? describeFixedColumns(sample)
            : columnsSection("guessed from the first " + TextFormat.count(sample.good(), "record")),
        isLog || sample.bad() > 0);
  }

  /**
   * Returns a file with advice in the place of the columns, and without an encoding, since none was
   * seen to fit.
   */
  String toUnfinishedYaml(String advice) {
    Map<String, EmitterSetting> sure = new LinkedHashMap<>(settings);
    sure.remove("encoding");
    return new PipelineDraft(files, emitter, sure, isLog, columns, doubts)
        .toYaml(YamlText.comment(advice) + "\n", false);
  }

  private String toYaml(String columnsText, boolean rejects) {
    return """
    # Try it with txn preview, and then run it with txn run, by hand or from cron.
    name: %s

    # What is new. %s
    coordinator:
      type: %s
    %s
    # How to read it.%s
    %s%s
    # A bad record stops the run (fail), or is kept in the state while the rest goes on (reject).
    on_bad_record: %s
    %s
    # Where the rows go. In SQL, "batch" is the records of one transaction.
    outputs:
      archive:
        type: files
        path: out
        format: parquet
        sql: select * from batch
    """
        .formatted(
            YamlText.value(files.name()),
            isLog ? "Logs are followed as they grow and rotate." : "Each file is read once, whole.",
            isLog ? "tail" : "files",
            pathSettings(),
            emitter.equals("csv") && !has("header")
                ? " The delimiter, and a title above the header, are found in each file."
                : "",
            emitterSection(),
            columnsText,
            rejects ? "reject" : "fail",
            isLog ? "" : KEEP);
  }

  private String pathSettings() {
    return "  path: "
        + YamlText.value(files.glob())
        + "\n"
        + (files.members() == null
            ? ""
            : "  members: "
                + YamlText.value(files.members())
                + YamlText.comment("the other files in a zip are not read")
                + "\n");
  }

  private String emitterSection() {
    return "emitter:\n  type: "
        + emitter
        + "\n"
        + settings.entrySet().stream()
            .map(
                each ->
                    "  "
                        + each.getKey()
                        + ": "
                        + each.getValue().yaml()
                        + YamlText.comment(each.getValue().comment())
                        + "\n")
            .collect(joining());
  }

  private String columnsSection(String comment) {
    return columns.isEmpty()
        ? ""
        : "  extra_columns: add  # a field that appears later gets a column too\n  columns:"
            + YamlText.comment(comment)
            + "\n"
            + columns.stream().map(ProposedColumn::toYaml).collect(joining());
  }

  private String describeFixedColumns(ColumnSampler.Sample sample) {
    String advice =
        emitter.equals("lines") && !has("pattern")
            ? "  # \"pattern\" splits a line into fields, and \"record_start\" joins stack"
                + " traces.\n"
            : "";
    return advice
        + YamlText.comment(
            "The columns are "
                + sample.columns().stream().map(Column::name).collect(joining(", "))
                + ".")
        + "\n";
  }
}
