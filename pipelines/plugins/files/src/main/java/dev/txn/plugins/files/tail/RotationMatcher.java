package dev.txn.plugins.files.tail;

import dev.txn.plugins.files.source.Fingerprint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides, for one scan, which file continues which known log, which files are copies, and which
 * are new.
 */
final class RotationMatcher {
  /**
   * Content below this many bytes may recur: a job that logs "ok" each day leaves generations that
   * are all the same.
   */
  private static final int RECURRING_CONTENT_BYTES = 1024;

  private final List<LogFile> files;
  private final Predicate<LogFile> isSettled;
  private final Map<LogFile, KnownLog> logByFile = new HashMap<>();
  private final List<KnownLog> unmatched = new ArrayList<>();
  private final Set<LogFile> setAside = new HashSet<>();
  private final Set<LogFile> undecided = new HashSet<>();
  private final Map<LogFile, List<Fingerprint>> copiesOfNewFiles = new HashMap<>();

  private record Candidate(KnownLog log, LogFile file) {
    /**
     * Ranks the pair by inode and name, lowest best. Files with the same beginning are
     * interchangeable, so this only keeps each log with its own file name.
     */
    int distance() {
      if (file.status().inode() == log.status().inode() && !file.name.compressed()) {
        return 0;
      }
      boolean sameFamily = file.name.family().equals(LogName.of(log.name()).family());
      return (sameFamily ? 1 : 3) + (file.name.compressed() ? 1 : 0);
    }
  }

  /** Matches {@code files}, which must be oldest first, to the known logs. */
  RotationMatcher(List<KnownLog> logs, List<LogFile> files, Predicate<LogFile> isSettled)
      throws IOException {
    this.files = files;
    this.isSettled = isSettled;
    Map<Long, List<LogFile>> byInode =
        files.stream().collect(Collectors.groupingBy(file -> file.status().inode()));
    for (KnownLog log : logs) {
      byInode.getOrDefault(log.status().inode(), List.of()).stream()
          .filter(file -> !logByFile.containsKey(file) && isUntouched(log, file))
          .findFirst()
          .ifPresentOrElse(file -> logByFile.put(file, log), () -> unmatched.add(log));
    }
    matchByContent();
    for (LogFile file : files) {
      if (!logByFile.containsKey(file) && (isCopyOfAFile(file) || isCopyOfALog(file))) {
        setAside.add(file);
      }
    }
  }

  Optional<KnownLog> logOf(LogFile file) {
    return Optional.ofNullable(logByFile.get(file));
  }

  /**
   * Whether the file is not to be read now: either it is a copy, or it is one of two files that may
   * yet prove to be an original and its copy.
   */
  boolean isSetAside(LogFile file) {
    return setAside.contains(file);
  }

  /** The files that must settle before anyone can tell whether they are copies. */
  Set<LogFile> undecided() {
    return undecided;
  }

  /** The fingerprints of the copies of a file that continues no known log yet. */
  List<Fingerprint> copiesOf(LogFile file) {
    return copiesOfNewFiles.getOrDefault(file, List.of());
  }

  /** The known logs that no file continues. */
  List<KnownLog> unmatched() {
    return unmatched;
  }

  private static boolean isUntouched(KnownLog log, LogFile file) {
    return file.status().equals(log.status())
        || (file.name.compressed() && file.status().isSameExceptForName(log.status()));
  }

  private void matchByContent() throws IOException {
    List<Candidate> candidates = new ArrayList<>();
    for (LogFile file : files) {
      for (KnownLog log : logByFile.containsKey(file) ? List.<KnownLog>of() : unmatched) {
        if (mayContinue(log, file) && file.startsWith(log.planned())) {
          candidates.add(new Candidate(log, file));
        }
      }
    }
    // The log that is read furthest wins: another log may match only by a banner that both start
    // with.
    candidates.sort(
        Comparator.comparingLong((Candidate each) -> -each.log().planned().at())
            // An inode may be reused, so it identifies a log only together with size and time.
            .thenComparing(each -> !each.file().status().isSameExceptForName(each.log().status()))
            .thenComparing(each -> each.log().phase())
            .thenComparingInt(Candidate::distance));
    for (Candidate each : candidates) {
      if (!logByFile.containsKey(each.file()) && unmatched.remove(each.log())) {
        logByFile.put(each.file(), each.log());
      }
    }
  }

  // A log that was rotated away, or is gone, must not be continued by a new file that happens to
  // start with the same bytes.
  private static boolean mayContinue(KnownLog log, LogFile file) {
    boolean wasMovedBack = file.status().modified().equals(log.status().modified());
    boolean wasRotated =
        !log.name().equals(log.firstName()) || !LogName.of(log.name()).hasNoRotationSuffix();
    boolean isOtherLiveFile =
        file.name.hasNoRotationSuffix()
            && !file.found.name().equals(log.name())
            && file.name.family().equals(LogName.of(log.firstName()).family());
    boolean isEcho =
        log.phase() == KnownLog.Phase.GONE
            && log.planned().at() < RECURRING_CONTENT_BYTES
            && file.status().bytes() < RECURRING_CONTENT_BYTES;
    return wasMovedBack
        || !(isEcho
            || (wasRotated && isOtherLiveFile)
            || file.name.hasOtherDateThan(LogName.of(log.name())));
  }

  /** Whether gzip or copytruncate is making this file from another one, or has just done so. */
  private boolean isCopyOfAFile(LogFile file) throws IOException {
    for (LogFile original : files) {
      boolean isTwin = file.name.isCompressedFormOf(original.name);
      boolean isKin = isTwin || LogName.mayNameACopy(file.found.name(), original.found.name());
      if (isKin && file.length() == 0) {
        return isTwin || !file.isDamaged();
      } else if (isKin
          && original.startsWith(file.wholeFingerprint())
          && isTakenForACopy(file, original, isTwin)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Decides whether a file whose content is the beginning of {@code original} counts as its copy.
   * The file could also be an older generation with the same lines. But an older generation would
   * have been seen together with the original, and have been written before it.
   */
  private boolean isTakenForACopy(LogFile file, LogFile original, boolean isTwin)
      throws IOException {
    KnownLog log = logByFile.get(original);
    if (log != null) {
      logByFile.put(original, log.withCopy(file.wholeFingerprint()));
      return true;
    } else if (isTwin
        || (!file.isCompressed()
            && file.length() == original.length()
            && !file.status().modified().isBefore(original.status().modified()))) {
      copiesOfNewFiles
          .computeIfAbsent(original, key -> new ArrayList<>())
          .add(file.wholeFingerprint());
      return true;
    } else if (!file.isCompressed() && !isSettled.test(file)) {
      undecided.add(file);
      setAside.add(original);
      return true;
    }
    return false;
  }

  /**
   * Whether the file is a copy that was made before a log's last lines were read, and whose
   * original has since moved on.
   */
  private boolean isCopyOfALog(LogFile file) throws IOException {
    for (KnownLog log : logByFile.values()) {
      if (hasCopy(log, file, false)) {
        return true;
      }
    }
    for (int i = 0; i < unmatched.size(); i++) {
      KnownLog log = unmatched.get(i);
      if (hasCopy(log, file, log.phase() == KnownLog.Phase.OPEN)) {
        unmatched.set(i, log.withCopy(file.wholeFingerprint()));
        return true;
      }
    }
    return false;
  }

  private static boolean hasCopy(KnownLog log, LogFile file, boolean mayHaveGrown)
      throws IOException {
    for (Fingerprint copy : log.copies()) {
      if (!file.found.name().equals(log.firstName())
          && file.startsWith(copy)
          && file.length() <= log.planned().at()
          && (mayHaveGrown || file.length() == copy.at())) {
        return true;
      }
    }
    return false;
  }
}
