package dev.txn.plugins.http;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Cursor;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import dev.txn.api.source.NumberRange;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.OpaqueEmitterFactory;
import dev.txn.api.source.SourceReaderFactory;
import dev.txn.api.source.TimeRange;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The emitter {@code http}. It has a subclass for each kind of metadata that it can put into a URL.
 */
public abstract class HttpEmitterFactory<M>
    implements SourceReaderFactory<HttpEmitterFactory.Settings, M> {
  private static final String SUMMARY = "Reads the pages of an HTTP API.";

  /** What to ask for, and how to read the answers. */
  public record Settings(
      @Doc("The URL, with `{from}` and `{to}`, or with `{cursor}`. Their values are URL-encoded.")
          String url,
      @Doc(
              "Headers to send. They, and a login in the URL, go only to the URL's scheme, host and"
                  + " port, even if a redirect or a next page leads elsewhere.")
          @Nullable Map<String, String> headers,
      @Doc(
              "The body's format, whose settings go beside this. JSON may be an array, one object"
                  + " or JSON Lines.")
          @Default("jsonl")
          String format,
      // The format reads this same key, and does the decoding.
      @Doc(
              "The body's encoding, as for a file. The default is the charset in its Content-Type,"
                  + " or else UTF-8.")
          @Nullable String encoding,
      @Doc("A JSON Pointer to the records, such as `/data`. The default is the whole body.")
          @Nullable String records,
      @Doc(
              "Whether a body that has nothing or null at `records` counts as an empty page,"
                  + " instead of an error.")
          @Default("false")
          boolean allowMissing,
      @Doc("How one page leads to the next: `link`, or the keys below.")
          @Nullable NextPage nextPage,
      @Doc(
              "With the coordinator `cursor`: a pointer to the next cursor, by default the token of"
                  + " `next_page`. `-` is an array's last element, as in `/data/-/id`.")
          @Nullable String nextCursor,
      @Doc(
              "How a window's ends are written: `iso` in UTC, `epoch`, `epoch_ms`, or a pattern"
                  + " such as `\"%Y-%m-%d\"`, on the clock of its zone.")
          @Default("iso")
          TimeFormat timeFormat,
      @Doc("How long the server may be silent.") @Positive @Default("1m") Duration timeout) {
    public Settings {
      new UrlTemplate(url).requireWellFormed(Set.of("from", "to", "cursor"));
      RequestSender.requireWellFormed(headers);
      JsonPage.requirePointer("records", records);
      JsonPage.requirePointer("next_cursor", nextCursor);
      if (!format.equals("jsonl")
          && (records != null
              || nextCursor != null
              || (nextPage != null && nextPage.pointer().isPresent()))) {
        throw new SettingException(
            "format",
            "a JSON Pointer needs a body in JSON",
            "leave \"format\" out, or page by link or by number");
      }
    }

    List<String> pointers() {
      return Stream.of(
              Optional.ofNullable(records),
              Optional.ofNullable(nextCursor),
              Optional.ofNullable(nextPage).flatMap(NextPage::pointer))
          .flatMap(Optional::stream)
          .toList();
    }
  }

  HttpEmitterFactory() {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Optional<String> format(Settings settings) {
    return Optional.of(settings.format());
  }

  @Override
  public boolean prefersOneAtATime() {
    return true;
  }

  static <R> Emitter<R> overRanges(
      Settings settings, EmitterContext context, Function<R, Map<String, String>> ends) {
    UrlTemplate address = new UrlTemplate(settings.url());
    if (address.hasPlaceholder("cursor")) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "\"url\" has {cursor}, but this coordinator gives {from} and {to}",
          "use those, or the coordinator \"cursor\"");
    }
    Paginator pages = new Paginator(settings, context);
    return new Emitter<>() {
      @Override
      public void emitBatch(Attempt attempt, R range, Collector collector) throws IOException {
        Map<String, String> values = ends.apply(range);
        if ((address.hasPlaceholder("from") || address.hasPlaceholder("to"))
            && Set.copyOf(values.values()).size() == 1) {
          throw new TxnException(
              ErrorCode.BAD_CURSOR,
              "{from} and {to} are both "
                  + values.get("from")
                  + ", so other windows would ask for the same records",
              "make \"time_format\" as fine as the windows are");
        }
        pages.collect(address.fill(values), collector, page -> true);
      }

      @Override
      public void probe() {
        pages.probe();
      }
    };
  }

  /** The emitter for ranges of numbers. */
  @Plugin(name = "http", summary = SUMMARY)
  public static final class OverRange extends HttpEmitterFactory<NumberRange>
      implements EmitterFactory<Settings, NumberRange> {
    @Override
    public Class<NumberRange> metadata() {
      return NumberRange.class;
    }

    @Override
    public Emitter<NumberRange> create(Settings settings, EmitterContext context) {
      return overRanges(
          settings,
          context,
          range -> Map.of("from", Long.toString(range.from()), "to", Long.toString(range.to())));
    }
  }

  /** The emitter for time windows. */
  @Plugin(name = "http", summary = SUMMARY)
  public static final class OverWindow extends HttpEmitterFactory<TimeRange>
      implements EmitterFactory<Settings, TimeRange> {
    @Override
    public Class<TimeRange> metadata() {
      return TimeRange.class;
    }

    @Override
    public Emitter<TimeRange> create(Settings settings, EmitterContext context) {
      TimeFormat format = settings.timeFormat();
      return overRanges(
          settings,
          context,
          range ->
              Map.of(
                  "from",
                  format.write(range.from(), range.zone()),
                  "to",
                  format.write(range.to(), range.zone())));
    }
  }

  /** The emitter for a cursor, which each response advances. */
  @Plugin(name = "http", summary = SUMMARY)
  public static final class FromCursor extends HttpEmitterFactory<Cursor>
      implements OpaqueEmitterFactory<Settings, Cursor> {
    @Override
    public Class<Cursor> metadata() {
      return Cursor.class;
    }

    @Override
    public OpaqueEmitter<Cursor> create(Settings settings, EmitterContext context) {
      return new CursorEmitter(settings, new Paginator(settings, context));
    }
  }
}
