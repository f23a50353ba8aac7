package dev.txn.plugins.files.tail;

import dev.txn.api.rows.Framing;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.GlobSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Scans the log files once, to find what has become of each known log and which ranges are unread,
 * oldest first.
 */
final class LogScan {
  /** A rename changes no content, but the writer may need a moment to notice it and flush. */
  private static final Duration WAIT_AFTER_RENAME = Duration.ofSeconds(2);

  final List<KnownLog> logs = new ArrayList<>();
  final List<UnreadLogRange> unreadRanges = new ArrayList<>();
  final List<String> warnings = new ArrayList<>();
  final Set<String> streams = new HashSet<>();

  /** How long until a record that is now held back would count as complete. */
  Duration usefulWait = Duration.ZERO;

  private final Duration settle;
  private final CoordinatorContext context;
  private final KnownLogs knownLogs;
  private final Instant now;
  private final List<LogFile> files;
  private final RotationMatcher matcher;

  LogScan(
      List<FoundFile> found, KnownLogs knownLogs, GlobSettings settings, CoordinatorContext context)
      throws IOException {
    this.settle = settings.settle();
    this.context = context;
    this.knownLogs = knownLogs;
    this.now = context.now();
    this.files = oldestFirst(found, new ExpansionLimit(settings.maxExpansion()));
    this.matcher =
        new RotationMatcher(
            knownLogs.all(), files, file -> file.status().untilSettled(settle, now).isZero());
    for (LogFile file : files) {
      if (matcher.undecided().contains(file)) {
        usefulWait = Collections.max(List.of(usefulWait, file.status().untilSettled(settle, now)));
      } else if (!matcher.isSetAside(file)) {
        examine(file, matcher.logOf(file).orElse(null));
      }
    }
    for (KnownLog log : matcher.unmatched()) {
      if (log.phase() == KnownLog.Phase.OPEN && !settings.leavesOut(log.stream())) {
        warnings.add(
            "possible gap: "
                + log.name()
                + " was truncated, replaced or removed, and no file that matches \"path\" continues"
                + " it. Whatever was written after its line "
                + log.lines()
                + " is lost");
      }
      logs.add(log.gone());
    }
  }

  private void examine(LogFile file, @Nullable KnownLog log) throws IOException {
    Optional.ofNullable(log == null ? file.found.stream() : log.streamIn(file.found))
        .ifPresent(streams::add);
    if (log != null
        && log.phase() == KnownLog.Phase.FINISHED
        && file.status().isSameExceptForName(log.status())) {
      logs.add(log.foundIn(file.found, KnownLog.Phase.FINISHED));
      return;
    }
    boolean isRotated = isRotated(file, log);
    Duration untilEnded =
        Collections.max(
            List.of(
                file.status().untilSettled(settle, now),
                FileStatus.remainingWait(
                    file.status().changed(),
                    Collections.min(List.of(settle, WAIT_AFTER_RENAME)),
                    now)));
    Framing.Growth ifOpen =
        file.status().untilSettled(settle, now).isZero()
            ? Framing.Growth.RESTING
            : Framing.Growth.GROWING;
    Framing.Growth growth =
        file.isCompressed() || (isRotated && untilEnded.isZero()) ? Framing.Growth.ENDED : ifOpen;
    long planned = log == null ? 0 : log.planned().at();
    if (log != null) {
      logs.add(
          log.foundIn(
              file.found,
              growth == Framing.Growth.ENDED && file.length() == planned
                  ? KnownLog.Phase.FINISHED
                  : KnownLog.Phase.OPEN));
    }
    if (file.isDamaged()) {
      warnings.add(file.describeDamage());
    } else if (file.length() > planned) {
      Optional<UnreadLogRange> backlog =
          UnreadLogRange.of(file, log, growth, context, knownLogs::newId, matcher.copiesOf(file));
      backlog.ifPresent(unreadRanges::add);
      if (backlog.isPresent() && backlog.get().completesByWaiting(isRotated)) {
        usefulWait = Collections.max(List.of(usefulWait, untilEnded));
      }
    }
  }

  /** Whether the file's writer has, by all signs, moved on to another file. */
  private boolean isRotated(LogFile file, @Nullable KnownLog log) {
    boolean wasRenamed =
        log != null && !file.found.path().endsWith(Path.of(log.firstName()).getFileName());
    // A number alone proves nothing, as in syslog-10.0.0.1.
    return wasRenamed
        || (file.name.number() >= 0 && file.name.family().endsWith("log"))
        || (!file.name.hasNoRotationSuffix()
            && files.stream()
                .anyMatch(
                    other ->
                        other.name.family().equals(file.name.family())
                            && (other.name.hasNoRotationSuffix()
                                || other.name.dateSortKey().compareTo(file.name.dateSortKey())
                                    > 0)));
  }

  /**
   * Sorts families by their oldest file, and the files of a family by name, since compressing or
   * copying a file renews its modification time.
   */
  private static List<LogFile> oldestFirst(List<FoundFile> found, ExpansionLimit limit) {
    Comparator<LogFile> byTime = Comparator.comparing(file -> file.status().modified());
    return found.stream()
        .map(file -> new LogFile(file, limit))
        .sorted(byTime)
        .collect(
            Collectors.groupingBy(
                file -> file.name.family(), LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .flatMap(
            family ->
                family.stream()
                    .sorted(
                        Comparator.comparing(
                            file -> file.name, LogName.oldestFirst(numbersRise(family)))))
        .toList();
  }

  /**
   * Whether the numbered files of a family, in order of time, clearly count upwards, as Log4j's
   * can.
   */
  private static boolean numbersRise(List<LogFile> family) {
    List<LogFile> numbered = family.stream().filter(file -> file.name.number() >= 0).toList();
    return numbered.stream().map(file -> file.name.compressed()).distinct().count() == 1
        && IntStream.range(1, numbered.size())
            .allMatch(
                i ->
                    numbered.get(i).name.number() > numbered.get(i - 1).name.number()
                        && numbered
                            .get(i)
                            .status()
                            .modified()
                            .isAfter(numbered.get(i - 1).status().modified().plusSeconds(10)));
  }
}
