package dev.txn.plugins.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.source.ByteInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;

/**
 * One response of an API, as an input. The input holds only the records, so that a request id or a
 * timestamp elsewhere in the body does not count as a change of the input.
 */
final class Page implements ByteInput {
  private final RequestSender.Response response;
  private final String name;
  private final boolean hasHeaderLine;
  private @Nullable JsonPage json;
  private JsonPage.@Nullable Found records;
  private boolean lacksRecords;

  Page(RequestSender.Response response, int number, HttpEmitterFactory.Settings settings)
      throws IOException {
    this.response = response;
    this.name = UrlTemplate.displayUrl(response.uri()) + (number == 1 ? "" : ", page " + number);
    this.hasHeaderLine = settings.format().equals("csv");
    String pointer = requireNonNullElse(settings.records(), "");
    boolean needsJson = !settings.pointers().isEmpty();
    if (response.status() == 202) {
      throw new TxnException(
          ErrorCode.INCOMPLETE_RESPONSE, name + " answered 202, so its records are not ready");
    } else if (Files.size(response.body()) == 0 && (!needsJson || response.status() == 204)) {
      lacksRecords = true;
    } else if (needsJson || (settings.format().equals("jsonl") && !hasJsonLinesContentType())) {
      parse(Stream.concat(Stream.of(pointer), settings.pointers().stream()).toList(), needsJson);
      if (json != null) {
        locateRecords(json, pointer, settings.allowMissing());
      }
    }
  }

  RequestSender.Response response() {
    return response;
  }

  @Override
  public String name() {
    return name;
  }

  boolean isEmpty() {
    if (lacksRecords || records != null) {
      return lacksRecords;
    }
    try (Stream<String> lines = Files.lines(response.body(), ISO_8859_1)) {
      return Files.size(response.body()) < 1 << 20
          && lines.filter(line -> !line.isBlank()).count() <= (hasHeaderLine ? 1 : 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The string or number at a pointer, unless that is absent, null, false or empty. */
  Optional<String> text(String pointer) {
    Optional<JsonPage.Found> found = Optional.ofNullable(json).flatMap(page -> page.at(pointer));
    if (found
        .filter(value -> value.kind().isStructStart() || value.kind() == JsonToken.VALUE_TRUE)
        .isPresent()) {
      throw new TxnException(
          ErrorCode.UNEXPECTED_RESPONSE,
          name + " has neither text nor a number at " + pointer,
          "point at the value itself");
    }
    return found.map(JsonPage.Found::text).filter(text -> !text.isEmpty());
  }

  @Override
  public InputStream open() throws IOException {
    JsonPage.Found slice = records;
    if (slice == null) {
      return lacksRecords ? InputStream.nullInputStream() : Files.newInputStream(response.body());
    }
    InputStream in = Files.newInputStream(response.body());
    in.skipNBytes(slice.from());
    // Wrap a single object in an array, since the object may span many lines.
    boolean wraps = slice.kind() == JsonToken.START_OBJECT;
    return new PiecewiseInputStream() {
      private long left = slice.to() - slice.from();
      private int brackets = wraps ? 2 : 0;

      @Override
      protected byte @Nullable [] nextPiece() throws IOException {
        if (brackets == 2 || (brackets == 1 && left == 0)) {
          return new byte[] {(byte) (brackets-- == 2 ? '[' : ']')};
        }
        byte[] piece = in.readNBytes((int) Math.min(left, 1 << 16));
        left -= piece.length;
        return piece.length == 0 ? null : piece;
      }

      @Override
      public void close() throws IOException {
        in.close();
      }
    };
  }

  private boolean hasJsonLinesContentType() {
    return response
        .headers()
        .firstValue("Content-Type")
        .orElse("")
        .matches("(?i).*(ndjson|jsonl|json-?lines).*");
  }

  /**
   * Parses the body if it is one JSON document. JSON Lines is not, and goes to the format
   * unchanged.
   */
  private void parse(List<String> pointers, boolean needsJson) throws IOException {
    String defect = "it is not one document";
    try {
      JsonPage parsed = new JsonPage(response.body(), pointers);
      json = parsed.isOneDocument() ? parsed : null;
    } catch (JacksonException e) {
      // The rest of Jackson's message speaks of its own options.
      defect =
          e.getOriginalMessage()
              .split(": (enable `|expected a valid|maybe a)| \\(start marker", 2)[0];
      if (defect.contains("end-of-input")
          || response.headers().firstValue("Content-Type").orElse("").contains("html")) {
        throw new TxnException(
            ErrorCode.INCOMPLETE_RESPONSE,
            name + " is cut short, or is not JSON: " + defect,
            null,
            e);
      }
    }
    if (json == null && needsJson) {
      throw new TxnException(ErrorCode.INCOMPLETE_RESPONSE, name + " is not JSON: " + defect);
    }
  }

  private void locateRecords(JsonPage page, String pointer, boolean allowMissing) {
    // Some servers write null for no records, and others for a failure.
    JsonPage.Found found =
        page.at(pointer).filter(value -> value.kind() != JsonToken.VALUE_NULL).orElse(null);
    if (found == null ? !allowMissing : !found.isEmpty() && !found.kind().isStructStart()) {
      throw new TxnException(
          ErrorCode.UNEXPECTED_RESPONSE,
          name + " has no array or object at \"" + pointer + "\"",
          "correct \"records\". If the server leaves it out or writes null where there are none,"
              + " set \"allow_missing: true\"");
    }
    lacksRecords = found == null || found.isEmpty();
    records = lacksRecords ? null : found;
  }
}
