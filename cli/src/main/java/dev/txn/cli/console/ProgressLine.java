package dev.txn.cli.console;

import static java.util.stream.Collectors.joining;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.Unread;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.support.ProgressMeter;
import dev.txn.engine.support.Ticker;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a progress line at the bottom of the terminal up to date, once a pass has taken more than a
 * second.
 */
public final class ProgressLine implements ProgressMeter, AutoCloseable {
  private static final Duration INITIAL_DELAY = Duration.ofSeconds(1);
  private static final Duration REDRAW_INTERVAL = Duration.ofMillis(250);

  private static final int STREAMS_SHOWN = 3;

  private final Console console;
  private final Thread redrawThread = new Thread(this::draw, "txn-progress");
  private @Nullable Unread expected;
  private Duration start = Ticker.SYSTEM.elapsed();
  private long bytes;
  private long records;

  /** The records of each named stream, with the stream that was read last at the end. */
  private final Map<String, Long> streams = new LinkedHashMap<>(16, 0.75f, true);

  private boolean isClosed;

  public ProgressLine(Console console) {
    this.console = console;
    redrawThread.setDaemon(true);
    redrawThread.start();
  }

  @Override
  public synchronized void expect(@Nullable Unread unread) {
    expected = unread;
    start = Ticker.SYSTEM.elapsed();
    bytes = 0;
    records = 0;
    streams.clear();
  }

  @Override
  public synchronized void read(long moreBytes, long moreRecords) {
    bytes += moreBytes;
    records += moreRecords;
  }

  @Override
  public synchronized void read(String stream, long moreRecords) {
    records += moreRecords;
    if (!stream.isEmpty()) {
      streams.merge(stream, moreRecords, Long::sum);
    }
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    console.showStatusLine("");
  }

  public static String describe(
      long bytes, long records, @Nullable Unread expected, Duration taken) {
    boolean inBytes = expected != null && expected.unit() == Unread.Unit.BYTES;
    long done = inBytes ? bytes : records;
    long total =
        expected != null && (inBytes || expected.unit() == Unread.Unit.RECORDS)
            ? expected.amount()
            : 0;
    double seconds = taken.toMillis() / 1000.0;
    StringJoiner line = new StringJoiner(", ");
    if (bytes > 0) {
      line.add(
          new ByteSize(bytes) + (inBytes && done <= total ? " of " + new ByteSize(total) : ""));
    }
    line.add(TextFormat.count(records, "record"))
        .add(TextFormat.number((long) (records / seconds)) + " a second");
    if (done > 0 && done < total) {
      long left = (long) Math.ceil(seconds * (total - done) / done);
      line.add(TextFormat.duration(Duration.ofSeconds(left)) + " left");
    }
    return line.toString();
  }

  private String describeStreams() {
    return streams.entrySet().stream()
        .skip(Math.max(0, streams.size() - STREAMS_SHOWN))
        .sorted(Map.Entry.comparingByKey())
        .map(
            each ->
                "; "
                    + TextFormat.escapeControls(each.getKey())
                    + " "
                    + TextFormat.number(each.getValue()))
        .collect(joining());
  }

  private void draw() {
    do {
      Ticker.SYSTEM.sleep(REDRAW_INTERVAL);
    } while (redraw());
  }

  private synchronized boolean redraw() {
    Duration taken = Ticker.SYSTEM.elapsed().minus(start);
    if (!isClosed) {
      console.showStatusLine(
          bytes + records > 0 && taken.compareTo(INITIAL_DELAY) >= 0
              ? describe(bytes, records, expected, taken) + describeStreams()
              : "");
    }
    return !isClosed;
  }
}
