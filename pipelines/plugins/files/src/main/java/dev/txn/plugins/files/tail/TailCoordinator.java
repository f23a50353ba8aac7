package dev.txn.plugins.files.tail;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.DamagedInput;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans transactions from the new bytes of the logs, in slices that end between records. */
final class TailCoordinator implements Coordinator<FileSlices> {
  private static final int MAX_SCAN_TRIES = 5;
  private static final int MAX_SLICES = 1000;

  /** A last record that needs longer to settle is left to a later run. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(5);

  private final TailCoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final KnownLogs knownLogs;
  private final Deque<UnreadLogRange> unreadRanges = new ArrayDeque<>();
  private final List<FileSlices.Slice> nextSlices = new ArrayList<>();
  private final List<KnownLog> nextLogs = new ArrayList<>();
  private boolean skipsExistingContent;

  TailCoordinator(TailCoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.folder = new SourceFolder(settings, context);
    this.knownLogs = new KnownLogs(context.store());
    this.skipsExistingContent =
        knownLogs.isFirstScan() && settings.start() == TailCoordinatorFactory.Start.END;
  }

  @Override
  public void refresh() throws IOException {
    LogScan scan = scanUntilStable();
    if (!scan.usefulWait.isZero()
        && scan.usefulWait.compareTo(MAX_WAIT) <= 0
        && context.pause(scan.usefulWait.plusMillis(1))) {
      scan = scanUntilStable();
    }
    if (settings.namesStreams()) {
      context.reportStreams(
          scan.streams.stream()
              .filter(stream -> !settings.leavesOut(stream))
              .collect(Collectors.toSet()));
    }
    scan.warnings.forEach(context::warn);
    knownLogs.putAll(scan.logs);
    nextSlices.clear();
    nextLogs.clear();
    unreadRanges.clear();
    if (skipsExistingContent) {
      for (UnreadLogRange range : scan.unreadRanges) {
        if (range.cut(Long.MAX_VALUE).isPresent()) {
          knownLogs.putAll(List.of(range.log()));
        }
      }
      skipsExistingContent = false;
    } else {
      scan.unreadRanges.stream()
          .filter(range -> !settings.leavesOut(range.stream()))
          .forEach(unreadRanges::add);
    }
  }

  /**
   * Cuts the next batch from the bytes that the scan has seen, since only cutting shows whether
   * they hold a whole record.
   */
  @Override
  public boolean isReady(@Nullable FileSlices previous) {
    long room = nextSlices.isEmpty() ? settings.batchSize().bytes() : 0;
    try {
      while (room > 0 && nextSlices.size() < MAX_SLICES && !unreadRanges.isEmpty()) {
        UnreadLogRange range = unreadRanges.element();
        Optional<FileSlices.Span> span = range.cut(room);
        if (span.isPresent()) {
          nextSlices.add(range.slice(span.get()));
          nextLogs.add(range.log());
          room -= span.get().end().at() - span.get().from();
        } else {
          unreadRanges.remove().stallWarning().ifPresent(context::warn);
        }
      }
    } catch (UnreadLogRange.Outdated | NoSuchFileException e) {
      // The logs were rotated meanwhile. The next scan picks up what is left, in the right order.
      unreadRanges.clear();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return !nextSlices.isEmpty();
  }

  @Override
  public FileSlices initializeTransaction(long txid, @Nullable FileSlices previous) {
    FileSlices slices = new FileSlices(List.copyOf(nextSlices));
    if (settings.namesStreams()) {
      knownLogs.saveBefore(txid, nextLogs);
    }
    knownLogs.putAll(nextLogs);
    nextSlices.clear();
    nextLogs.clear();
    return slices;
  }

  /**
   * Takes out the streams that the user has left out since, and sets their logs back, so that no
   * line is lost if they return.
   */
  @Override
  public Optional<FileSlices> leaveOut(long txid, FileSlices planned, DamagedInput damage) {
    FileSlices chosen =
        new FileSlices(
            planned.files().stream().filter(slice -> !settings.leavesOut(slice.stream())).toList());
    return !chosen.equals(planned)
            && knownLogs.setBack(txid, log -> settings.leavesOut(log.stream()))
        ? Optional.of(chosen)
        : Optional.empty();
  }

  @Override
  public Optional<Unread> unread(@Nullable FileSlices previous) {
    return Optional.of(
        Unread.bytes(unreadRanges.stream().mapToLong(UnreadLogRange::bytesLeft).sum()));
  }

  /**
   * Repeats the scan until no file appears, disappears, moves or shrinks during it. A scan in
   * mid-rotation could mistake a known file for a new one.
   */
  private LogScan scanUntilStable() throws IOException {
    for (int tries = 0; tries < MAX_SCAN_TRIES; tries++) {
      List<FoundFile> before = folder.list();
      try {
        LogScan scan = new LogScan(before, knownLogs, settings, context);
        if (haveOnlyGrown(before, folder.list())) {
          return scan;
        }
      } catch (NoSuchFileException | DamagedInput e) {
        // A file disappeared during the scan, so try again.
      }
      context.pause(Duration.ofMillis(50));
    }
    throw new TxnException(
        ErrorCode.SOURCE_BUSY,
        "the logs were being rotated during each of " + MAX_SCAN_TRIES + " scans");
  }

  private static boolean haveOnlyGrown(List<FoundFile> before, List<FoundFile> after) {
    return before.size() == after.size()
        && IntStream.range(0, before.size())
            .allMatch(
                i ->
                    before.get(i).name().equals(after.get(i).name())
                        && before.get(i).status().inode() == after.get(i).status().inode()
                        && before.get(i).status().bytes() <= after.get(i).status().bytes());
  }
}
