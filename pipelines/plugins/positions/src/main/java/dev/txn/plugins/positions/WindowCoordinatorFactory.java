package dev.txn.plugins.positions;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.CoordinatorFactory;
import dev.txn.api.source.TimeRange;
import dev.txn.api.source.Unread;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code window}. */
@Plugin(name = "window", summary = "Half-open windows of time, oldest first, each once it is over.")
public final class WindowCoordinatorFactory
    implements CoordinatorFactory<WindowCoordinatorFactory.Settings, TimeRange> {
  private static final Duration DAY = Duration.ofDays(1);

  /** The range of time to go through, and how it is cut into windows. */
  public record Settings(
      @Doc(
              "Where the first window starts: a date or a time such as 2026-01-31, in `zone` unless"
                  + " it has an offset. It cannot change.")
          TimeSetting start,
      @Doc(
              "A window's length. Whole days follow the zone's calendar, and so may have 23 or 25"
                  + " hours; any other length is exact.")
          @Positive
          Duration every,
      @Doc("The time zone, such as Europe/Berlin.") @Default("UTC") ZoneId zone,
      @Doc("How long after its end a window is read.") @Default("0s") Duration delay,
      @Doc(
              "The time at which the windows stop, even if that cuts the last one short. It may be"
                  + " raised later.")
          @Nullable TimeSetting end) {
    public Settings {
      if (end != null && end.instantIn(zone).isBefore(start.instantIn(zone))) {
        throw new SettingException(
            "end", "\"end\" is before \"start\"", "windows go forwards in time");
      }
    }
  }

  /** Where the first transaction started. */
  public record Origin(Instant start) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<TimeRange> metadata() {
    return TimeRange.class;
  }

  @Override
  public boolean tellsBacklog() {
    return true;
  }

  @Override
  public Coordinator<TimeRange> create(Settings settings, CoordinatorContext context) {
    return new Windows(settings, context);
  }

  private static final class Windows implements Coordinator<TimeRange> {
    private static final String ORIGIN = "origin";

    private final Settings settings;
    private final CoordinatorContext context;
    private final Instant start;
    private Instant latestReadyEnd = Instant.MIN;

    Windows(Settings settings, CoordinatorContext context) {
      this.settings = settings;
      this.context = context;
      this.start = settings.start().instantIn(settings.zone());
    }

    @Override
    public void refresh() {
      Instant began = context.store().get(ORIGIN, Origin.class).map(Origin::start).orElse(start);
      if (!began.equals(start)) {
        throw new TxnException(
            ErrorCode.INCOMPATIBLE_CHANGE,
            "\"start\" is now "
                + start
                + ", but the windows began at "
                + began
                + " and go on from the last one",
            "set it back. To fill in earlier time, copy the pipeline under another name, with"
                + " \"end: "
                + began
                + "\"");
      }
      latestReadyEnd = context.now().minus(settings.delay());
    }

    @Override
    public boolean isReady(@Nullable TimeRange previous) {
      TimeRange next = windowAfter(previous);
      return next.from().isBefore(next.to()) && !next.to().isAfter(latestReadyEnd);
    }

    @Override
    public TimeRange initializeTransaction(long txid, @Nullable TimeRange previous) {
      if (previous == null) {
        context.store().put(ORIGIN, new Origin(start));
      }
      return windowAfter(previous);
    }

    @Override
    public Optional<Unread> unread(@Nullable TimeRange previous) {
      long due = 0;
      if (isReady(previous)) {
        Instant from = windowAfter(previous).from();
        TimeSetting end = settings.end();
        Instant last = end == null ? Instant.MAX : end.instantIn(settings.zone());
        due =
            last.isAfter(latestReadyEnd)
                ? countWindowsEndedBy(latestReadyEnd) - countWindowsEndedBy(from)
                : countWindowsEndedBy(last.minusNanos(1)) - countWindowsEndedBy(from) + 1;
      }
      return Optional.of(new Unread(due, Unread.Unit.TRANSACTIONS));
    }

    private TimeRange windowAfter(@Nullable TimeRange previous) {
      Instant from = previous == null ? start : previous.to();
      Instant to = boundaryAfter(countWindowsEndedBy(from) + 1);
      TimeSetting end = settings.end();
      return new TimeRange(
          from,
          end == null ? to : Collections.min(List.of(to, end.instantIn(settings.zone()))),
          settings.zone());
    }

    /**
     * Returns the time at which this many windows have passed. Boundaries count from the start, so
     * neither a window that was cut short nor an hour that daylight saving skips shifts later
     * windows.
     */
    private Instant boundaryAfter(long windows) {
      Duration every = settings.every();
      return every.toMillis() % DAY.toMillis() != 0
          ? start.plus(every.multipliedBy(windows))
          : settings
              .start()
              .localTimeIn(settings.zone())
              .plusDays(windows * every.toDays())
              .atZone(settings.zone())
              .toInstant();
    }

    private long countWindowsEndedBy(Instant time) {
      // Days differ in length, so the quotient is only an estimate.
      long windows = Math.max(0, Duration.between(start, time).dividedBy(settings.every()) - 2);
      while (!boundaryAfter(windows + 1).isAfter(time)) {
        windows++;
      }
      return windows;
    }
  }
}
