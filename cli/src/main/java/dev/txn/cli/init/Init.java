package dev.txn.cli.init;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.ColumnType;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.inspect.Preview;
import dev.txn.engine.operation.session.ColumnView;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.process.local.ColumnSampler;
import dev.txn.engine.yaml.PipelineFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Runs {@code txn init}. It finds the settings that can read the given files by trying each format
 * on a sample, and writes the pipeline file.
 */
public final class Init {
  static final String NO_HEADER = "header: false";
  private static final Path FILE = Path.of("pipeline.yaml");

  private final CommandContext context;
  private final InputFiles files;

  /**
   * Describes the pipeline file that was written. {@code doubts} are what the user should check
   * before the first run.
   */
  public record Result(
      String file,
      String pipeline,
      String coordinator,
      String path,
      String emitter,
      List<ColumnView> columns,
      List<String> doubts) {}

  private record Trial(PipelineDraft draft, ColumnSampler.Sample sample) {
    boolean readsMostRecords() {
      return sample.good() > 0 && sample.good() >= sample.bad();
    }

    long numberColumns() {
      return sample.columns().stream()
          .map(column -> column.type().kind())
          .filter(kind -> kind == ColumnType.Kind.DOUBLE || kind == ColumnType.Kind.DECIMAL)
          .count();
    }
  }

  private Init(CommandContext context, InputFiles files) {
    this.context = context;
    this.files = files;
  }

  public static Result execute(List<String> paths, CommandContext context) {
    Path file = context.workingFolder().resolve(FILE);
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          FILE + " exists already",
          "move it away, or run txn init in another folder");
    }
    try {
      Trial best = new Init(context, InputFiles.of(paths, context.workingFolder())).bestTrial();
      PipelineDraft draft = best.draft();
      Files.writeString(file, draft.toYaml(best.sample()), StandardOpenOption.CREATE_NEW);
      return new Result(
          FILE.toString(),
          draft.files().name(),
          draft.isLog() ? "tail" : "files",
          draft.files().glob(),
          draft.emitter(),
          ColumnView.of(best.sample().columns()),
          collectWarnings(best));
    } catch (IOException e) {
      throw TxnException.of(Fault.WRONG_USAGE, "cannot make a pipeline", e);
    }
  }

  private Trial bestTrial() {
    String extension = files.extension();
    boolean isLog = extension.equals("log");
    List<Supplier<Trial>> kinds =
        switch (extension) {
          case "parquet" ->
              List.of(() -> tryDraft(new PipelineDraft(files, "parquet", List.of(), false)));
          case "jsonl", "ndjson", "json" ->
              List.of(() -> tryEncodings(new PipelineDraft(files, "jsonl", List.of(), false)));
          case "csv", "tsv" -> List.of(this::tryCsv);
          default ->
              List.of(
                  () -> tryEncodings(new PipelineDraft(files, "jsonl", List.of(), isLog)),
                  () ->
                      tryEncodings(
                          new PipelineDraft(files, "lines", List.of("pattern: combined"), isLog)),
                  () ->
                      isLog
                          ? tryEncodings(new PipelineDraft(files, "lines", List.of(), true))
                          : tryCsvOrLines());
        };
    Trial last = null;
    for (Supplier<Trial> kind : kinds) {
      last = kind.get();
      if (last.readsMostRecords() && !last.sample().columns().isEmpty()) {
        return last;
      }
    }
    String defect = requireNonNull(last).sample().firstDefect();
    throw new TxnException(
        ErrorCode.NO_SAMPLE,
        defect == null
            ? "no file that matches " + files.glob() + " has a record"
            : "cannot tell how to read " + files.glob() + ": " + defect,
        "txn init reads CSV, JSON Lines, Parquet and logs; for anything else, write "
            + FILE
            + " by hand");
  }

  private Trial tryCsvOrLines() {
    Trial csv = tryCsv();
    boolean isTable =
        csv.sample().bad() == 0
            && csv.sample().columns().size() > 1
            && !csv.draft().settings().contains(NO_HEADER);
    return isTable ? csv : tryEncodings(new PipelineDraft(files, "lines", List.of(), false));
  }

  private Trial tryCsv() {
    PipelineDraft plain = new PipelineDraft(files, "csv", List.of(), false);
    Trial trial = tryEncodings(plain);
    if (trial.sample().good() == 0
        && String.valueOf(trial.sample().firstDefect()).contains("may be a header or a record")) {
      // Try commas as the delimiter last, since they may be decimal marks.
      trial =
          Stream.of("\";\"", "tab", "\"|\"")
              .map(
                  delimiter ->
                      tryEncodings(
                          plain.withSetting(NO_HEADER).withSetting("delimiter: " + delimiter)))
              .filter(each -> each.sample().columns().size() > 1)
              .findFirst()
              .orElseGet(() -> tryEncodings(plain.withSetting(NO_HEADER)));
    }
    Trial withCommas = tryDraft(trial.draft().withSetting("decimal: \",\""));
    return withCommas.numberColumns() > trial.numberColumns()
            && withCommas.readsMostRecords()
            && !mayGroupThousands(withCommas)
        ? withCommas
        : trial;
  }

  /** Whether the commas may be thousands separators, as in 1,234. Such values are left as text. */
  private static boolean mayGroupThousands(Trial trial) {
    return trial.sample().mostDecimals().stream()
        .allMatch(decimals -> decimals == 0 || decimals == 3);
  }

  private Trial tryEncodings(PipelineDraft draft) {
    Trial utf8 = tryDraft(draft);
    if (utf8.sample().firstDefect() == null) {
      return utf8;
    }
    Trial mixed =
        tryDraft(
            draft.withSetting(
                "encoding: auto  # a line that is not UTF-8 is read as Windows-1252"));
    return mixed.sample().good() > utf8.sample().good() ? mixed : utf8;
  }

  private Trial tryDraft(PipelineDraft draft) {
    return new Trial(
        draft,
        Preview.sample(
            new PipelineFile(context.workingFolder(), FILE, Map.of(), draft.toSamplingYaml())
                .load(context.plugins(), context.defaultOutput()),
            context));
  }

  private static List<String> collectWarnings(Trial trial) {
    List<String> doubts = new ArrayList<>();
    ColumnSampler.Sample sample = trial.sample();
    if (trial.draft().settings().contains(NO_HEADER)) {
      doubts.add(
          "the first line looks like a record, so the file says \""
              + NO_HEADER
              + "\"; if it is a header, change that and name the columns after it");
    }
    if (trial.draft().settings().stream().anyMatch(setting -> setting.startsWith("encoding"))) {
      doubts.add(
          "some text is not UTF-8, and is taken for Windows-1252; if txn preview shows wrong"
              + " letters, set \"encoding\"");
    }
    if (sample.firstDefect() != null) {
      doubts.add(
          (sample.bad() == 0
                  ? "the sample ended early: "
                  : TextFormat.count(sample.bad(), "record")
                      + " of the sample will be rejected, such as ")
              + sample.firstDefect());
    }
    return doubts;
  }
}
