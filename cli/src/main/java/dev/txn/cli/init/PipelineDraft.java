package dev.txn.cli.init;

import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.Column;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.process.local.ColumnSampler;
import dev.txn.engine.support.json.Json;
import java.util.List;
import java.util.stream.Stream;

/**
 * Holds the settings that {@code txn init} is trying, and renders them as a pipeline file.
 *
 * @param settings lines of YAML for the emitter
 * @param isLog whether the files are assumed to grow and rotate
 */
record PipelineDraft(InputFiles files, String emitter, List<String> settings, boolean isLog) {
  private static final String KEEP =
      """

      # txn keeps a compressed copy of what it reads, up to 1GiB, so that a replay works after a file
      # has changed or is gone. With 0s it keeps none, and a replay needs the files as they were.
      keep: {input: 7d}
      """;

  PipelineDraft withSetting(String setting) {
    return new PipelineDraft(
        files, emitter, Stream.concat(settings.stream(), Stream.of(setting)).toList(), isLog);
  }

  /**
   * Returns the smallest pipeline file with which the engine can take a sample, even of files that
   * have only just been written.
   */
  String toSamplingYaml() {
    return "name: sample\ncoordinator:\n  type: files\n  settle: 0s\n  path: "
        + quoted(files.glob())
        + "\n"
        + emitterSection();
  }

  String toYaml(ColumnSampler.Sample sample) {
    return """
    # Try it with txn preview, and then run it with txn run, by hand or from cron.
    name: %s

    # What is new. %s
    coordinator:
      type: %s
      path: %s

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
            quoted(files.name()),
            isLog ? "Logs are followed as they grow and rotate." : "Each file is read once, whole.",
            isLog ? "tail" : "files",
            quoted(files.glob()),
            emitter.equals("csv") && !settings.contains(Init.NO_HEADER)
                ? " The delimiter, and a title above the header, are found in each file."
                : "",
            emitterSection(),
            columnsSection(sample),
            isLog || sample.bad() > 0 ? "reject" : "fail",
            isLog ? "" : KEEP);
  }

  private String emitterSection() {
    return "emitter:\n  type: "
        + emitter
        + "\n"
        + settings.stream().map(setting -> "  " + setting + "\n").collect(joining());
  }

  private String columnsSection(ColumnSampler.Sample sample) {
    if (!emitter.equals("csv") && !emitter.equals("jsonl")) {
      return (settings.isEmpty() && emitter.equals("lines")
              ? "  # \"pattern\" splits a line into fields, and \"record_start\" joins stack"
                  + " traces.\n"
              : "")
          + "  # The columns are "
          + sample.columns().stream()
              .map(column -> TextFormat.escapeControls(column.name()))
              .collect(joining(", "))
          + ".\n";
    }
    StringBuilder yaml =
        new StringBuilder("  extra_columns: add  # a field that appears later gets a column too\n");
    yaml.append("  columns:  # guessed from the first ")
        .append(TextFormat.count(sample.good(), "record"))
        .append('\n');
    for (Column column : sample.columns()) {
      String field = column.from().get(0);
      boolean isOptional = column.optional() && emitter.equals("csv");
      yaml.append("    ").append(key(column.name())).append(": ");
      if (field.equals(column.name()) && !isOptional) {
        yaml.append(column.type());
      } else {
        yaml.append("{type: ")
            .append(quoted(column.type().toString()))
            .append(field.equals(column.name()) ? "" : ", from: " + quoted(field))
            .append(isOptional ? ", optional: true}" : "}");
      }
      String example = sample.possibleTimes().get(field);
      yaml.append(
              example == null
                  ? ""
                  : "  # such as "
                      + TextFormat.escapeControls(example)
                      + "; to convert it, declare date, timestamp or timestamptz, with a \"format\""
                      + " unless it is ISO 8601")
          .append('\n');
    }
    return yaml.toString();
  }

  /** Quotes a value for YAML, and escapes anything that would be expanded as a variable. */
  private static String quoted(String text) {
    return key(text.replace("${", "$${"));
  }

  private static String key(String text) {
    return text.matches("[A-Za-z_][\\w./-]*") && !text.equalsIgnoreCase("null")
        ? text
        : TextFormat.escapeControls(Json.text(text));
  }
}
