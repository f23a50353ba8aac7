package dev.txn.engine.operation.inspect;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.Unread;
import dev.txn.engine.model.PastRun;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.operation.chain.ChainStatus;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.yaml.PipelineFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pipeline's line of {@code txn status}. It comes from the state alone: no source or output is
 * asked, and no lock is taken.
 *
 * @param file the pipeline file or state folder, as the user named it
 * @param status a {@link Health}, "locked" or "broken"
 * @param lagSeconds the time since the start of the last run that moved all new input; null if none
 *     has
 * @param backlog what the last run left in the source; null if it left nothing, or could not tell
 * @param runs the last runs, oldest first
 * @param reads null unless the pipeline reads another
 */
public record PipelineStatus(
    String pipeline,
    boolean ok,
    String status,
    String file,
    boolean running,
    @Nullable Instant lastSuccess,
    @Nullable Long lagSeconds,
    @Nullable Unread backlog,
    long unfinished,
    long records,
    long rejected,
    @Nullable String error,
    List<PastRun> runs,
    @Nullable ChainStatus reads) {

  /** A status, and the report that it is made from, which is null if the state cannot be read. */
  public record Reading(PipelineStatus status, Inspect.@Nullable Report report) {}

  /** Reads the status. A failure to do so becomes the status. */
  public static Reading read(CommandContext context, Path file, @Nullable Duration maxAge) {
    String name = file.toString();
    try {
      CommandTarget target = CommandTarget.find(context.silenced(), file);
      name = target.likelyHome().name();
      StateFolder state = new StateFolder(target.home().state());
      Inspect.Report report = Inspect.execute(target, null, false, maxAge, null, Duration.ZERO);
      if (state.isUnused() && !state.hasWriter()) {
        // A run that is refused creates no state in which to record why.
        Pipeline pipeline = target.pipeline();
        PipelineFile.checkSql(pipeline, pipeline.transform().columns());
      }
      return new Reading(
          of(report, state, file, ChainStatus.of(context, file, state).orElse(null)), report);
    } catch (TxnException | UncheckedIOException e) {
      String error =
          RunFailure.of(Ticker.SYSTEM.now(), Failures.classify(e, Fault.PERMANENT)).message();
      return new Reading(
          new PipelineStatus(
              name,
              false,
              "broken",
              file.toString(),
              false,
              null,
              null,
              null,
              0,
              0,
              0,
              error,
              List.of(),
              null),
          null);
    }
  }

  private static PipelineStatus of(
      Inspect.Report report, StateFolder state, Path file, @Nullable ChainStatus reads) {
    List<PastRun> runs = state.runHistory().read();
    PastRun last = runs.isEmpty() ? null : runs.get(runs.size() - 1);
    Instant lastSuccess = report.lastSuccess();
    // A long run that goes on committing is well, however many others it turns away.
    boolean isLocked =
        report.health() != Health.FAILING
            && last != null
            && last.outcome() == PastRun.Outcome.LOCKED
            && (lastSuccess == null || lastSuccess.isBefore(last.endedAt()));
    boolean running = report.running() || state.hasWriter();
    boolean ok =
        !isLocked && (report.health() == Health.OK || (report.health() == Health.NEW && running));
    return new PipelineStatus(
        report.pipeline(),
        ok,
        isLocked ? "locked" : report.health().toString(),
        file.toString(),
        running,
        lastSuccess,
        state
            .caughtUp()
            .read()
            .map(at -> Math.max(0, Duration.between(at, Ticker.SYSTEM.now()).toSeconds()))
            .orElse(null),
        runs.stream()
            .filter(run -> run.outcome() != PastRun.Outcome.LOCKED)
            .reduce((older, newer) -> newer)
            .map(PastRun::backlog)
            .orElse(null),
        report.unfinished(),
        report.records(),
        report.rejected(),
        ok ? null : errorOf(report, isLocked),
        runs,
        reads);
  }

  private static String errorOf(Inspect.Report report, boolean isLocked) {
    if (isLocked) {
      return "another txn held the lock at the last run, and nothing has succeeded since";
    }
    return switch (report.health()) {
      case FAILING -> requireNonNull(report.lastError()).message();
      case STALE -> "nothing has succeeded within --max-age";
      case UNFINISHED ->
          (report.repair() == null ? "a transaction" : "txn " + report.repair())
              + " was interrupted";
      case NEW, OK -> "it has not run yet, or no run has succeeded; txn check says why";
    };
  }
}
