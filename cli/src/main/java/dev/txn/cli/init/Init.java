package dev.txn.cli.init;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.StreamAdvice;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.session.ColumnView;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.process.local.ColumnSampler;
import dev.txn.engine.process.local.SampleListener.Sampled;
import dev.txn.engine.rows.HivePartitions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code txn init}. It finds the format, the rows that are not records, and the columns, by
 * reading samples with the engine. Then it writes the pipeline file and a {@link FirstTest}. A
 * database describes itself, in a {@link DatabaseDraft}.
 */
public final class Init {
  static final Path FILE = Path.of("pipeline.yaml");

  private Init() {}

  /**
   * Describes the pipeline file that was written.
   *
   * @param doubts what the user should check before the first run
   * @param streams the tables of a database
   * @param variables the environment variables that the file needs
   * @param test the test file; null if none was written
   */
  public record Result(
      String file,
      String pipeline,
      String coordinator,
      String path,
      String emitter,
      List<ColumnView> columns,
      List<String> doubts,
      List<StreamAdvice> streams,
      List<String> variables,
      @Nullable String test) {}

  public static Result execute(List<String> paths, CommandContext context) {
    Path file = context.workingFolder().resolve(FILE);
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          FILE + " exists already",
          "move it away, or run txn init in another folder");
    }
    try {
      Optional<DatabaseAddress> database =
          paths.size() == 1 ? DatabaseAddress.of(paths.get(0), context) : Optional.empty();
      if (database.isPresent()) {
        return write(DatabaseDraft.of(database.get(), context), file);
      }
      paths.forEach(Init::refuseUrl);
      Trial found = new FormatFinder(InputFiles.of(paths, context.workingFolder()), context).find();
      if (!found.readsMostRecords()) {
        throw UnreadableFiles.explain(found, file);
      }
      Trial split = refine(found, context);
      PipelineDraft draft =
          split.draft().needsColumns() ? withColumns(split, context) : split.draft();
      Files.writeString(file, draft.toYaml(split.sample()), StandardOpenOption.CREATE_NEW);
      List<ColumnView> columns =
          draft.columns().isEmpty()
              ? ColumnView.of(split.sample().columns())
              : draft.columns().stream()
                  .map(column -> new ColumnView(column.name(), column.type().toString(), true))
                  .toList();
      return new Result(
          FILE.toString(),
          draft.files().name(),
          draft.isLog() ? "tail" : "files",
          draft.files().glob(),
          draft.emitter(),
          columns,
          collectDoubts(draft, split.sample()),
          List.of(),
          List.of(),
          FirstTest.write(split, draft, context) ? FirstTest.FILE.toString() : null);
    } catch (IOException e) {
      throw TxnException.of(Fault.WRONG_USAGE, "cannot make a pipeline", e);
    }
  }

  /** The message leaves the URL out, since it may hold a secret. */
  private static void refuseUrl(String path) {
    if (!path.matches("(?s)[A-Za-z][\\w+.-]*://.*")) {
      return;
    }
    String scheme = path.substring(0, path.indexOf(':')).toLowerCase(Locale.ROOT);
    throw new TxnException(
        ErrorCode.NO_SAMPLE,
        "txn init reads local files and databases, but no " + scheme + ":// address",
        switch (scheme) {
          case "http", "https" -> "txn-apis(7) shows how to write a pipeline for an API";
          case "s3" -> "txn-s3(7) shows how to write a pipeline for a bucket";
          case "kafka" -> "txn-kafka(7) shows how to write a pipeline for a topic";
          default -> "name a file, a folder, a glob in quotes, or the URL of a database";
        });
  }

  private static Result write(DatabaseDraft draft, Path file) throws IOException {
    Files.writeString(file, draft.toYaml(), StandardOpenOption.CREATE_NEW);
    return new Result(
        FILE.toString(),
        draft.name(),
        draft.coordinator(),
        draft.place(),
        draft.coordinator(),
        List.of(),
        draft.doubts(),
        draft.advice(),
        List.copyOf(draft.address().secrets().keySet()),
        null);
  }

  /** Adds the columns in folders' names, and leaves out the rows that are not records. */
  private static Trial refine(Trial trial, CommandContext context) {
    PipelineDraft draft = trial.draft();
    if (trial.sources().stream().anyMatch(source -> !HivePartitions.of(source).isEmpty())) {
      draft = draft.with("hive_partitions", "true", "folders such as year=2020 give columns");
    }
    if (draft.isTable()) {
      draft = NonRecordFinder.withSettings(draft, context);
    }
    if (draft.isTable() && !draft.has("header") && !ColumnProposer.hasEvidentHeader(trial)) {
      draft =
          draft
              .with(
                  "header",
                  "true",
                  "if the first line is a record, set false and rename the columns")
              .doubting(
                  "the first line is taken for the header, though it looks like the other lines; if"
                      + " it is a record, set \"header: false\" and rename the columns");
    }
    return draft.equals(trial.draft()) ? trial : Trial.of(draft, context);
  }

  /**
   * Declares the proposed columns. If the engine then refuses a value of the sample, that column
   * goes back to its guess.
   */
  private static PipelineDraft withColumns(Trial trial, CommandContext context) {
    // Without a decimal mark, CSV hides a doubtful point from the guess.
    Trial asWritten =
        trial.draft().emitter().equals("csv")
            ? Trial.of(trial.draft().with("decimal", "\".\""), context)
            : trial;
    List<ProposedColumn> guessed = ColumnProposer.asGuessed(trial);
    List<ProposedColumn> columns = new ArrayList<>(ColumnProposer.propose(trial, asWritten));
    for (boolean hasChanged = true; hasChanged; ) {
      List<String> defects =
          Trial.of(trial.draft().withColumns(columns), context).records().stream()
              .map(Sampled::defect)
              .filter(Objects::nonNull)
              .toList();
      hasChanged = false;
      for (int i = 0; i < columns.size(); i++) {
        String subject = "column \"" + guessed.get(i).name() + "\"";
        if (!columns.get(i).equals(guessed.get(i))
            && defects.stream().anyMatch(defect -> defect.startsWith(subject))) {
          columns.set(i, guessed.get(i));
          hasChanged = true;
        }
      }
    }
    return trial.draft().withColumns(List.copyOf(columns));
  }

  private static List<String> collectDoubts(PipelineDraft draft, ColumnSampler.Sample sample) {
    List<String> doubts = new ArrayList<>(draft.doubts());
    draft
        .files()
        .otherKinds()
        .forEach(
            file ->
                doubts.add(
                    "files like "
                        + file
                        + " are left out; widen \"path\" if they have the same format, or else give"
                        + " them a pipeline of their own"));
    doubts.addAll(sample.warnings());
    draft.columns().stream()
        .filter(ProposedColumn::isDoubtful)
        .forEach(column -> doubts.add("column \"" + column.name() + "\": " + column.comment()));
    if (sample.firstDefect() != null) {
      doubts.add(
          (sample.bad() == 0
                  ? "the sample ended early: "
                  : TextFormat.count(sample.bad(), "record")
                      + " of the sample will be rejected, and \"on_bad_record: reject\" lets the"
                      + " run go on without them; the first is ")
              + sample.firstDefect());
    }
    return doubts;
  }
}
