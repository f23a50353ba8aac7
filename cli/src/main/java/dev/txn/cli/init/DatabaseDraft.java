package dev.txn.cli.init;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.StreamAdvice;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.yaml.PipelineFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The pipeline that copies a database to Parquet, with the coordinator's advice for each table. */
record DatabaseDraft(DatabaseAddress address, List<StreamAdvice> advice) {
  /** Looks at the database. */
  static DatabaseDraft of(DatabaseAddress address, CommandContext context) {
    Map<String, String> environment = new HashMap<>(context.environment());
    environment.putAll(address.secrets());
    Pipeline pipeline =
        new PipelineFile(
                context.workingFolder(),
                Init.FILE,
                environment,
                new DatabaseDraft(address, List.of()).toYaml())
            .load(context.plugins(), context.defaultOutput());
    DatabaseDraft draft =
        new DatabaseDraft(
            address,
            context.callMaskingSecrets(
                pipeline,
                () -> pipeline.source().coordinator().advise(context.pluginContextFor(pipeline))));
    if (draft.copied().isEmpty()) {
      throw new TxnException(
          ErrorCode.NO_SAMPLE,
          draft.place() + " has no table that this user may read",
          "check the name of the database, and the user's rights");
    }
    return draft;
  }

  String name() {
    return InputFiles.nameFrom(address.name());
  }

  /** The URL without its parameters. */
  String place() {
    return address.url().replaceFirst("(?s)\\?.*", "");
  }

  List<StreamAdvice> copied() {
    return advice.stream().filter(each -> each.verdict() != StreamAdvice.Verdict.LEFT_OUT).toList();
  }

  List<String> doubts() {
    return advice.stream()
        .filter(each -> each.verdict() != StreamAdvice.Verdict.SOUND)
        .map(
            each ->
                each.verdict() == StreamAdvice.Verdict.LEFT_OUT
                    ? "table " + each.place() + " is left out: " + each.reason()
                    : "table " + each.name() + ": " + each.reason())
        .toList();
  }

  String toYaml() {
    return """
    # Try it with txn preview, and then run it with txn run, by hand or from cron.
    name: %s

    # Each transaction reads one snapshot of all the tables.
    coordinator:
      type: jdbc
      url: %s
    %s  tables:
        - "*"  # every table, also a later one, but no view or virtual table. To leave one out, add "!NAME" and remove it from streams
    %s
    emitter:
      type: jdbc
    %s
    # Where the rows go: one folder for each table. A complete table replaces its files, and a
    # table with a cursor adds each new version of a row. For a mirror, see man txn-copy.
    outputs:
      lake:
        type: files
        path: "out/{stream}"
        format: parquet
    """
        .formatted(
            YamlText.value(name()), YamlText.key(address.url()), login(), leftOut(), streams());
  }

  private String login() {
    return (address.user() == null ? "" : "  user: " + YamlText.value(address.user()) + "\n")
        + (address.secrets().containsKey(DatabaseAddress.PASSWORD)
            ? "  password: ${"
                + DatabaseAddress.PASSWORD
                + "}  # from the environment, so that this file holds no secret\n"
            : "");
  }

  private String leftOut() {
    return advice.stream()
        .filter(each -> each.verdict() == StreamAdvice.Verdict.LEFT_OUT)
        .map(
            each ->
                "    - "
                    + YamlText.value("!" + each.place())
                    + YamlText.comment(each.reason())
                    + "\n")
        .collect(joining());
  }

  private String streams() {
    return copied().isEmpty()
        ? ""
        : """

        # How each table is read. A complete table is read whole, so the copy has all its updates and
        # deletes. A cursor reads only the rows in which it has risen, which is faster. Keys come from
        # the database at each run; set "key" only to use another.
        streams:
        """
            + copied().stream().map(DatabaseDraft::stream).collect(joining());
  }

  private static String stream(StreamAdvice advice) {
    return "  "
        + YamlText.key(advice.name())
        + ":"
        + YamlText.comment(
            advice.key().isEmpty() ? "no key" : "key: " + YamlText.list(advice.key()))
        + "\n    "
        + (advice.cursor() == null
            ? "complete: true"
            : "cursor: " + YamlText.value(advice.cursor()))
        + YamlText.comment(advice.reason())
        + "\n";
  }
}
