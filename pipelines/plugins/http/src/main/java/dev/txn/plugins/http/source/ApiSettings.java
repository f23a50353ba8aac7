package dev.txn.plugins.http.source;

import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.JsonValue;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.http.login.Auth;
import dev.txn.plugins.http.paging.JsonPage;
import dev.txn.plugins.http.paging.NextPage;
import dev.txn.plugins.http.transport.Rate;
import dev.txn.plugins.http.transport.RequestSender;
import dev.txn.plugins.http.transport.UrlTemplate;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the emitter asks for, and how it reads the answers. */
public record ApiSettings(
    @Doc(
            "The URL, with `{from}` and `{to}`, or with `{cursor}`. Their values are URL-encoded."
                + " It is required unless each stream has one.")
        @Nullable String url,
    @Doc("GET or POST. The default is POST if there is a body.") @Nullable String method,
    @Doc("The request's body. Its strings take the same placeholders as the URL.")
        @Nullable JsonValue body,
    @Doc(
            "Headers to send. They, and a login, go only to the URL's scheme, host and port, even"
                + " if a redirect or a next page leads elsewhere.")
        @Nullable Map<String, String> headers,
    @Doc("How to log in.") @Nullable Auth auth,
    @Doc(
            "The body's format, whose settings go beside this. JSON may be an array, one object or"
                + " JSON Lines.")
        @Default("jsonl")
        String format,
    // The format reads this same key, and does the decoding.
    @Doc(
            "The body's encoding, as for a file. The default is the charset in its Content-Type, or"
                + " else UTF-8.")
        @Nullable String encoding,
    // The format reads these two as well. They tell whether a body of one line has a record.
    @Doc("For `csv` and `xlsx`: the format's `header`.") @Nullable Boolean header,
    @Doc("For `csv` and `xlsx`: the format's `skip`.") @Nullable Integer skip,
    @Doc("A JSON Pointer to the records, such as `/data`. The default is the whole body.")
        @Nullable String records,
    @Doc(
            "Whether an empty body, or one that has nothing or null at `records`, counts as an"
                + " empty page instead of an error.")
        @Default("false")
        boolean allowMissing,
    @Doc(
            "A JSON Pointer to errors that come with a 200, or `\"\"` to ignore them. With a POST,"
                + " `auth`, streams or a complete list, the default is `/errors`; otherwise errors"
                + " there are only a warning.")
        @Nullable String errors,
    @Doc("How one page leads to the next: `link`, `none`, or the keys below.")
        @Nullable NextPage nextPage,
    @Doc(
            "With the coordinator `cursor`: a pointer to the next cursor, by default the token of"
                + " `next_page`. `-` is an array's last element, as in `/data/-/id`.")
        @Nullable String nextCursor,
    @Doc("Ends a transaction after this many pages of a list. The next one goes on from there.")
        @Positive
        @Nullable Integer batchPages,
    @Doc("The most requests in a time, such as `10/s`, `100/10s`, `600/m` or `5000/h`.")
        @Nullable Rate rate,
    @Doc("How many requests of a child stream are made at once. At most 64.")
        @Positive
        @Default("4")
        int concurrency,
    @Doc("What a 404 or 410 means for a child stream: a failure, or a parent with no children.")
        @Default("fail")
        NotFound onNotFound,
    @Doc(
            "How a window's ends are written: `iso` in UTC, `epoch`, `epoch_ms`, or a pattern such"
                + " as `\"%Y-%m-%d\"`, on the clock of its zone.")
        @Default("iso")
        TimeFormat timeFormat,
    @Doc("How long the server may be silent.") @Positive @Default("1m") Duration timeout) {

  private static final int MAX_CONCURRENCY = 64;

  /** What a child's request does if the server does not know the parent. */
  public enum NotFound {
    FAIL,
    EMPTY
  }

  /**
   * What {@code streams.NAME} sets in the place of the emitter's settings. Its headers are added.
   */
  public record OfStream(
      @Nullable String url,
      @Nullable String method,
      @Nullable JsonValue body,
      @Nullable Map<String, String> headers,
      @Nullable Auth auth,
      @Nullable String records,
      @Nullable Boolean allowMissing,
      @Nullable String errors,
      @Nullable NextPage nextPage,
      @Nullable String nextCursor,
      @Positive @Nullable Integer concurrency,
      @Nullable NotFound onNotFound,
      @Nullable TimeFormat timeFormat) {
    static final OfStream NONE =
        new OfStream(null, null, null, null, null, null, null, null, null, null, null, null, null);

    public OfStream {
      checkRequest(url, method, body, headers, concurrency);
      checkPointers(records, errors, nextCursor);
    }
  }

  public ApiSettings {
    checkRequest(url, method, body, headers, concurrency);
    checkPointers(records, errors, nextCursor);
    if ((header != null || skip != null) && format.matches("jsonl|lines|logfmt|parquet")) {
      String key = header == null ? "skip" : "header";
      throw new SettingException(
          key,
          "the format \"" + format + "\" has no setting \"" + key + "\"",
          "leave it out, or set \"format: csv\"");
    }
  }

  /** Whether a body's first line is a header or a title, and so is no record. */
  boolean startsWithHeader() {
    return format.equals("csv") && (!Boolean.FALSE.equals(header) || (skip != null && skip > 0));
  }

  private static void checkRequest(
      @Nullable String url,
      @Nullable String method,
      @Nullable JsonValue body,
      @Nullable Map<String, String> headers,
      @Nullable Integer concurrency) {
    if (url != null) {
      new UrlTemplate(url)
          .requireWellFormed("url", QueryTemplate::isPlaceholder, QueryTemplate.PLACEHOLDERS);
    }
    RequestSender.requireWellFormed(headers);
    if (body != null) {
      QueryTemplate.requireWellFormed(body);
    }
    if (method != null && !method.matches("(?i)GET|POST")) {
      throw new SettingException(
          "method", "\"method\" cannot be \"" + method + "\"", "it takes GET or POST");
    } else if (body != null && "GET".equalsIgnoreCase(method)) {
      throw new SettingException("method", "a GET has no body", "write \"method: POST\"");
    } else if (concurrency != null && concurrency > MAX_CONCURRENCY) {
      throw new SettingException(
          "concurrency", "\"concurrency\" can be at most " + MAX_CONCURRENCY, "lower it");
    }
  }

  private static void checkPointers(
      @Nullable String records, @Nullable String errors, @Nullable String nextCursor) {
    JsonPage.requirePointer("records", records);
    JsonPage.requirePointer("errors", errors);
    JsonPage.requirePointer("next_cursor", nextCursor);
  }
}
