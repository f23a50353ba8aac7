package dev.txn.plugins.http.paging;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Format;
import dev.txn.api.settings.NearestName;
import dev.txn.plugins.http.transport.Redactor;
import dev.txn.plugins.http.transport.Response;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;

/** One response of an API, which is known to be a result and not an error in disguise. */
public final class Page {
  /** Where GraphQL and JSON:API have their errors. */
  public static final String USUAL_ERRORS = "/errors";

  private static final Pattern NAMES_NEXT = Pattern.compile("(?i)next|continuation");
  private static final Pattern WEB_PAGE =
      Pattern.compile("(?is).{0,3}?\\s*<(!doctype html|html|head|body)\\b.*");

  private final Response response;
  private final String name;
  private final PageRules rules;
  private final Redactor redactor;
  private @Nullable JsonPage json;
  private @Nullable Records records;

  Page(Response response, String name, PageRules rules, Redactor redactor) throws IOException {
    this.response = response;
    this.name = name;
    this.rules = rules;
    this.redactor = redactor;
    boolean needsJson = !rules.pointers().isEmpty();
    boolean mayBeOneDocument =
        rules.isJson() && !contentType().matches("(?i).*(ndjson|jsonl|json-?lines).*");
    boolean needsFile =
        rules.format().equals("xlsx")
            || (rules.isStrict() && rules.format().equals(Format.PARQUET));
    boolean needsBody =
        needsJson
            || ((needsFile || (rules.isStrict() && mayBeOneDocument)) && !rules.allowMissing());
    if (response.status() == 202) {
      throw new TxnException(
          ErrorCode.INCOMPLETE_RESPONSE, name + " answered 202, so its records are not ready");
    } else if (Files.size(response.body()) == 0) {
      if (needsBody && response.status() != 204) {
        throw new TxnException(
            ErrorCode.INCOMPLETE_RESPONSE,
            name + " answered " + response.status() + " with no body",
            needsJson ? null : "if that means no records, set \"allow_missing: true\"");
      }
      return;
    }
    refuseWebPage();
    if (needsJson || mayBeOneDocument) {
      json = parse(needsJson);
    }
    if (json != null) {
      refuseErrors(json);
      records = locateRecords(json);
    } else if (needsFile || hasLines()) {
      records = Records.inWhole(name, response.body());
    }
  }

  /** The part of Jackson's message that does not speak of its own options. */
  static String defectOf(JacksonException failure) {
    return failure.getOriginalMessage()
        .split(": (enable `|expected a valid|maybe a)| \\(start marker", 2)[0];
  }

  public String name() {
    return name;
  }

  /** Empty if the page has none. */
  public Optional<Records> records() {
    return Optional.ofNullable(records);
  }

  /** The string or number at a pointer, unless that is absent, null, false or empty. */
  public Optional<RequestValue> value(String pointer) {
    Optional<JsonPage.Found> found = at(pointer);
    if (found
        .filter(value -> value.kind().isStructStart() || value.kind() == JsonToken.VALUE_TRUE)
        .isPresent()) {
      throw new TxnException(
          ErrorCode.UNEXPECTED_RESPONSE,
          name + " has neither text nor a number at " + pointer,
          "point at the value itself");
    }
    return found.filter(value -> !value.isBlank()).map(JsonPage.Found::value);
  }

  Response response() {
    return response;
  }

  /**
   * Whether the page says that more follow; empty if no flag is set up, or an empty page has none.
   */
  Optional<Boolean> hasMore() {
    NextPage paging = rules.paging();
    String pointer = paging.more() == null ? paging.last() : paging.more();
    if (pointer == null) {
      return Optional.empty();
    }
    Optional<String> flag =
        at(pointer).map(JsonPage.Found::text).filter(text -> text.matches("true|false"));
    if (flag.isEmpty() && records != null) {
      throw new TxnException(
          ErrorCode.UNEXPECTED_RESPONSE,
          name + " has neither true nor false at " + pointer,
          "correct \"next_page\". Leave the flag out if the last page has none");
    }
    return flag.map(text -> Boolean.parseBoolean(text) == (paging.more() != null));
  }

  /** Whether the body has errors in the usual place, although the settings do not look there. */
  boolean hasUnreadErrors() {
    return rules.errors() == null
        && !requireNonNullElse(rules.records(), USUAL_ERRORS).matches("(/errors(/.*)?)?")
        && at(USUAL_ERRORS).filter(found -> found.size() > 0).isPresent();
  }

  /** Where the body says that more pages follow, as far as the usual names tell. */
  Optional<String> findSignOfMore() throws IOException {
    Optional<JsonPage.Found> found = at(requireNonNullElse(rules.records(), ""));
    return found.isEmpty() ? Optional.empty() : PagingSigns.findIn(response.body(), found.get());
  }

  /** Where a value has a name that the pointer to the next page may have been meant for. */
  Optional<String> findValueNamedLike(String pointer) throws IOException {
    List<String> given = outsideRecords(JsonPage.pointersToValues(response.body()));
    return given.stream()
        .filter(NAMES_NEXT.asPredicate())
        .findFirst()
        // The last_page or per_page of a short list is near to next_page.
        .or(
            () ->
                NearestName.find(pointer, given)
                    .filter(near -> !NAMES_NEXT.matcher(pointer).find()));
  }

  /** Where a token or a link could be, under any name. */
  List<String> pointersToOtherTexts() throws IOException {
    return outsideRecords(JsonPage.pointersToTexts(response.body()));
  }

  /** Leaves out the cursor too. A page without records has no next one, so nothing in it counts. */
  private List<String> outsideRecords(List<String> pointers) {
    String inRecords = requireNonNullElse(rules.records(), "") + "/";
    return pointers.stream()
        .filter(each -> records != null && !each.startsWith(inRecords))
        .filter(each -> !each.equals(rules.nextCursor()))
        .toList();
  }

  boolean lacks(String pointer) {
    return json != null && at(pointer).isEmpty();
  }

  /** Puts other records in the place of the response's. */
  void replaceRecords(@Nullable Records others) {
    records = others;
  }

  private Optional<JsonPage.Found> at(String pointer) {
    return Optional.ofNullable(json).flatMap(page -> page.at(pointer));
  }

  private String contentType() {
    return response.headers().firstValue("Content-Type").orElse("");
  }

  private boolean hasLines() throws IOException {
    try (Stream<String> lines = Files.lines(response.body(), ISO_8859_1)) {
      return Files.size(response.body()) >= 1 << 20
          || lines.filter(line -> !line.isBlank()).count() > (rules.startsWithHeader() ? 1 : 0);
    }
  }

  private void refuseWebPage() throws IOException {
    try (InputStream in = Files.newInputStream(response.body())) {
      String start = new String(in.readNBytes(256), ISO_8859_1);
      if (!rules.format().equals("lines")
          && (WEB_PAGE.matcher(start).matches()
              || (rules.isJson() && start.strip().startsWith("<")))) {
        throw new TxnException(
            ErrorCode.INCOMPLETE_RESPONSE,
            name + " answered " + response.status() + " with a web page" + excerpt(),
            "if that is a login page, check \"auth\" and \"url\"");
      }
    }
  }

  /**
   * Returns null if the body is not one JSON document. JSON Lines is not, and goes to the format.
   */
  private @Nullable JsonPage parse(boolean needsJson) throws IOException {
    String defect = "it is not one document";
    try (InputStream in = Files.newInputStream(response.body())) {
      JsonPage parsed =
          new JsonPage(
              in, Stream.concat(Stream.of("", USUAL_ERRORS), rules.pointers().stream()).toList());
      if (parsed.isOneDocument()) {
        return parsed;
      }
    } catch (JacksonException e) {
      defect = defectOf(e);
      if (defect.contains("end-of-input") || contentType().contains("html")) {
        throw new TxnException(
            ErrorCode.INCOMPLETE_RESPONSE,
            name + " is cut short, or is not JSON (" + defect + ")" + excerpt());
      }
    }
    if (needsJson) {
      throw new TxnException(
          ErrorCode.INCOMPLETE_RESPONSE, name + " is not JSON (" + defect + ")" + excerpt());
    }
    return null;
  }

  /** They are tried again, since GraphQL servers report their rate limits and timeouts so. */
  private void refuseErrors(JsonPage page) throws IOException {
    String pointer = rules.isStrict() && hasUnreadErrors() ? USUAL_ERRORS : rules.errors();
    JsonPage.Found errors =
        pointer == null || pointer.isEmpty() ? null : page.at(pointer).orElse(null);
    if (errors != null && !errors.isBlank() && !errors.text().equals("0")) {
      throw new TxnException(
          ErrorCode.INCOMPLETE_RESPONSE,
          name
              + " answered "
              + response.status()
              + " with errors"
              + redactor.excerpt(response.body(), errors.from(), errors.to()),
          "if no record is missing in spite of them, set errors: \"\"");
    }
  }

  private @Nullable Records locateRecords(JsonPage page) throws IOException {
    String pointer = requireNonNullElse(rules.records(), "");
    // Some servers write null for no records, and others for a failure.
    JsonPage.Found found =
        page.at(pointer).filter(value -> value.kind() != JsonToken.VALUE_NULL).orElse(null);
    if (found == null ? !rules.allowMissing() : !found.kind().isStructStart()) {
      List<String> arrays =
          JsonPage.pointersToArrays(response.body()).stream()
              .map(each -> "\"" + each + "\"")
              .toList();
      throw new TxnException(
          ErrorCode.UNEXPECTED_RESPONSE,
          name
              + " has no array or object at \""
              + pointer
              + "\". "
              + (arrays.isEmpty()
                  ? "It has no array at all" + excerpt()
                  : "It has arrays at " + String.join(", ", arrays)),
          "correct \"records\". If the server leaves it out or writes null where there are none,"
              + " set \"allow_missing: true\"");
    }
    return found == null || (found.kind() == JsonToken.START_ARRAY && found.size() == 0)
        ? null
        : new Records(
            name,
            response.body(),
            found.from(),
            found.to(),
            found.kind() == JsonToken.START_OBJECT);
  }

  private String excerpt() throws IOException {
    return redactor.excerpt(response.body(), 0, Long.MAX_VALUE);
  }
}
