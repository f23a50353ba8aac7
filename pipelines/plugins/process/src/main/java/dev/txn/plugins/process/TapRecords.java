package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Cursor;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * The records of one stream of a tap, as JSON Lines. Reading them also finds the tap's schema and
 * its last state.
 */
final class TapRecords implements ByteInput {
  private static final int LONGEST_LINE = 256 << 20;
  private static final int LARGEST_STATE = 1 << 20;

  private final Program tap;
  private final SingerEmitterFactory.Settings settings;
  private final Cursor planned;
  private final boolean isReplay;
  private final RecentRecords recent;
  private final Map<String, TapMessage> schemas = new LinkedHashMap<>();
  private @Nullable String stream;
  private String state;
  private long lines;
  private long records;
  private boolean wasCutOff;

  TapRecords(
      Program tap, SingerEmitterFactory.Settings settings, Cursor planned, boolean isReplay) {
    this.tap = tap;
    this.settings = settings;
    this.planned = planned;
    this.isReplay = isReplay;
    this.recent = new RecentRecords(planned.fromNote());
    this.stream = settings.stream();
    this.state = planned.from();
  }

  @Override
  public String name() {
    return "records of " + tap.command().program();
  }

  @Override
  public InputStream open() throws IOException {
    InputStream messages = tap.open();
    LineReader reader = new LineReader(messages, LONGEST_LINE, name());
    return new PiecewiseInputStream() {
      @Override
      protected byte @Nullable [] nextPiece() throws IOException {
        byte[] line = wasCutOff ? null : reader.next();
        if (line == null) {
          requireStream();
        }
        return line == null ? null : take(line, messages);
      }

      @Override
      public void close() throws IOException {
        messages.close();
      }
    };
  }

  @Override
  public List<Column> columns() {
    return schema().map(message -> TapSchema.columnsOf(message.tree("schema"))).orElse(List.of());
  }

  /** Whether the tap was ended at a STATE, with more to give. */
  boolean wasCutOff() {
    return wasCutOff;
  }

  boolean willRepeat() {
    return recent.areTooManyUncovered();
  }

  Cursor cursor() {
    boolean hasKey =
        schema().filter(message -> !message.tree("key_properties").isEmpty()).isPresent();
    return new Cursor(
        planned.from(),
        state,
        planned.fromNote(),
        recent.isEmpty() || (records == 0 && state.equals(planned.from()))
            ? planned.fromNote()
            : recent.note(hasKey));
  }

  private byte[] take(byte[] line, InputStream rest) throws IOException {
    lines++;
    TapMessage message;
    try {
      message = new TapMessage(line);
    } catch (JacksonException e) {
      // The line may be cut short because the tap has died, which is then the failure to report.
      rest.readNBytes(1);
      throw broken(
          "is not JSON: " + e.getOriginalMessage(),
          "a tap writes only messages to standard output, and its log to standard error");
    }
    switch (message.text("type").toUpperCase(Locale.ROOT)) {
      case "RECORD" -> {
        return recordOf(message);
      }
      case "SCHEMA" -> schemas.put(message.text("stream"), message);
      case "STATE" -> takeState(message);
      case "BATCH" ->
          throw broken(
              "is a BATCH message",
              "take \"batch_config\" out of the tap's config, so that it gives RECORD messages");
      default -> {
        // The specification lets taps add messages of their own.
      }
    }
    return new byte[0];
  }

  private byte[] recordOf(TapMessage message) {
    String its = message.text("stream");
    stream = requireNonNullElse(stream, its);
    if (!its.equals(stream) && settings.stream() == null) {
      throw broken(
          "is of the stream \"" + its + "\", after records of \"" + stream + "\"",
          "choose one with \"stream\", and give each other stream a pipeline of its own");
    }
    byte[] record = message.json("record");
    if (!its.equals(stream) || recent.isRepeat(record)) {
      return new byte[0];
    }
    records++;
    byte[] line = Arrays.copyOf(record, record.length + 1);
    line[record.length] = '\n';
    return line;
  }

  private void takeState(TapMessage message) {
    if (message.json("value").length > LARGEST_STATE) {
      throw broken("has a STATE of more than 1MiB", "select fewer streams in its catalog");
    }
    String value = new String(message.json("value"), UTF_8);
    if (!value.equals("null") && !isSameState(value, planned.from())) {
      // Taps repeat a STATE, and only one that has moved says anything of the records before it.
      if (!isSameState(value, state)) {
        recent.covered();
        wasCutOff =
            isReplay
                ? isSameState(value, planned.to())
                : records >= requireNonNullElse(settings.batchRecords(), Long.MAX_VALUE);
      }
      state = value;
    }
  }

  private static boolean isSameState(String json, String other) {
    try {
      return TapMessage.JSON.readTree(json).equals(TapMessage.JSON.readTree(other));
    } catch (JacksonException e) {
      return false;
    }
  }

  private void requireStream() {
    if (settings.stream() != null
        && !wasCutOff
        && recent.isEmpty()
        && !schemas.isEmpty()
        && schema().isEmpty()) {
      throw new TxnException(
          Fault.PERMANENT,
          tap.command().program() + " has no stream \"" + stream + "\"",
          "choose from: " + String.join(", ", schemas.keySet()));
    }
  }

  private Optional<TapMessage> schema() {
    return Optional.ofNullable(stream).map(schemas::get);
  }

  private TxnException broken(String how, String hint) {
    return new TxnException(
        Fault.PERMANENT, "line " + lines + " of " + tap.command().program() + " " + how, hint);
  }
}
