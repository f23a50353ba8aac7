package dev.txn.plugins.positions;

import static java.util.Objects.requireNonNullElse;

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
import dev.txn.api.source.NumberRange;
import dev.txn.api.source.Store;
import dev.txn.api.source.Unread;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The coordinator {@code sequence}. */
@Plugin(
    name = "sequence",
    summary = "Half-open ranges of numbers, each starting where the last ended.")
public final class SequenceCoordinatorFactory
    implements CoordinatorFactory<SequenceCoordinatorFactory.Settings, NumberRange> {
  /** The numbers to go through. */
  public record Settings(
      @Doc("The first number.") @Default("0") long start,
      @Doc("How many numbers one transaction has.") @Positive @Default("1") long step,
      @Doc(
              "The sequence stops before this number, which may be raised later. Without it, the"
                  + " sequence has no end.")
          @Nullable Long end) {
    public Settings {
      if (end != null && end < start) {
        throw new SettingException(
            "end", "\"end\" is below \"start\"", "a sequence counts upwards");
      }
    }
  }

  /** Where the first transaction started. */
  public record Origin(long start) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<NumberRange> metadata() {
    return NumberRange.class;
  }

  @Override
  public boolean tellsBacklog() {
    return true;
  }

  @Override
  public Coordinator<NumberRange> create(Settings settings, CoordinatorContext context) {
    return new Sequence(settings, context.store());
  }

  private record Sequence(Settings settings, Store store) implements Coordinator<NumberRange> {
    private static final String ORIGIN = "origin";

    @Override
    public void refresh() {
      long began = store.get(ORIGIN, Origin.class).map(Origin::start).orElse(settings.start());
      if (began != settings.start()) {
        throw new TxnException(
            ErrorCode.INCOMPATIBLE_CHANGE,
            "\"start\" is now "
                + settings.start()
                + ", but the sequence began at "
                + began
                + " and goes on from its last range",
            "set it back to "
                + began
                + ", or give the pipeline a new name and state to start elsewhere");
      }
    }

    @Override
    public boolean isReady(@Nullable NumberRange previous) {
      return from(previous) < end();
    }

    @Override
    public NumberRange initializeTransaction(long txid, @Nullable NumberRange previous) {
      if (previous == null) {
        store.put(ORIGIN, new Origin(settings.start()));
      }
      long from = from(previous);
      boolean overflows = from > Long.MAX_VALUE - settings.step();
      return new NumberRange(from, overflows ? end() : Math.min(end(), from + settings.step()));
    }

    @Override
    public Optional<Unread> unread(@Nullable NumberRange previous) {
      // The distance may overflow a signed long.
      long left =
          isReady(previous)
              ? Long.divideUnsigned(end() - from(previous) - 1, settings.step()) + 1
              : 0;
      return settings.end() == null || left < 0
          ? Optional.empty()
          : Optional.of(new Unread(left, Unread.Unit.TRANSACTIONS));
    }

    private long from(@Nullable NumberRange previous) {
      return previous == null ? settings.start() : previous.to();
    }

    private long end() {
      return requireNonNullElse(settings.end(), Long.MAX_VALUE);
    }
  }
}
