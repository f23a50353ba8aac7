package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Cursor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Streams the records of one stream of a Singer tap as JSON Lines. Reading them also finds the
 * tap's schema and its last STATE.
 */
final class TapRecords implements ByteInput {
  private static final int LONGEST_LINE = 256 << 20;
  private static final int LARGEST_STATE = 1 << 20;
  private static final String NOTHING_SELECTED =
      "gave neither a SCHEMA nor a RECORD, so it has probably selected no stream";
  private static final String HOW_TO_SELECT =
      "select one in the file for \"catalog\". An older tap takes that file as \"properties\"";

  private final ProgramOutput tap;
  private final SingerEmitterFactory.Settings settings;
  private final Cursor planned;
  private final boolean isReplay;
  private final TapRepeatFilter repeatFilter;
  private final Map<String, TapMessage> schemas = new LinkedHashMap<>();
  private final Map<String, List<String>> keys = new HashMap<>();
  private final Map<String, Long> versions = new HashMap<>();
  private @Nullable String stream;
  private String state;
  private long lines;
  private long records;
  private boolean gaveAnyRecord;

  /**
   * Whether the batch has enough records. It ends only at the next RECORD, so that it includes the
   * STATE messages before that record.
   */
  private boolean isFull;

  private boolean wasCutOff;

  TapRecords(
      ProgramOutput tap, SingerEmitterFactory.Settings settings, Cursor planned, boolean isReplay) {
    this.tap = tap;
    this.settings = settings;
    this.planned = planned;
    this.isReplay = isReplay;
    this.repeatFilter = new TapRepeatFilter(planned.fromNote());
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
        return line == null ? null : handleLine(line, messages);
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

  /** Whether txn stopped the tap at a STATE, before the tap had finished. */
  boolean wasCutOff() {
    return wasCutOff;
  }

  List<String> warnings() {
    List<String> warnings = new ArrayList<>(repeatFilter.warnings());
    if (selectedNothing()) {
      warnings.add(NOTHING_SELECTED + "; " + HOW_TO_SELECT);
    }
    return warnings;
  }

  Cursor cursor() {
    return new Cursor(
        planned.from(),
        state,
        planned.fromNote(),
        repeatFilter.isEmpty() || (records == 0 && state.equals(planned.from()))
            ? planned.fromNote()
            : repeatFilter.note());
  }

  private byte[] handleLine(byte[] line, InputStream rest) throws IOException {
    lines++;
    TapMessage message;
    try {
      message = new TapMessage(line);
    } catch (JacksonException e) {
      // The line may be cut short because the tap has died, which is then the failure to report.
      rest.readNBytes(1);
      throw badLine(
          "is not JSON: " + e.getOriginalMessage(),
          "a tap writes only messages to standard output, and its log to standard error");
    }
    switch (message.text("type").toUpperCase(Locale.ROOT)) {
      case "RECORD" -> {
        gaveAnyRecord = true;
        wasCutOff = isFull;
        return wasCutOff ? new byte[0] : recordOf(message);
      }
      case "SCHEMA" -> {
        schemas.put(message.text("stream"), message);
        keys.put(
            message.text("stream"),
            message.tree("key_properties").valueStream().map(name -> name.asString("")).toList());
      }
      case "ACTIVATE_VERSION" -> handleVersion(message);
      case "STATE" -> handleState(message);
      case "BATCH" ->
          throw badLine(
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
      throw badLine(
          "is of the stream \"" + its + "\", after records of \"" + stream + "\"",
          "choose one with \"stream\", and give each other stream a pipeline of its own");
    }
    byte[] record = message.json("record");
    if (!its.equals(stream)) {
      return new byte[0];
    }
    handleVersion(message);
    RecentRecordHashes.Hashes hashes =
        new RecentRecordHashes.Hashes(
            keyHash(record, keys.getOrDefault(its, List.of())), RecentRecordHashes.hash(record));
    if (repeatFilter.isRepeat(hashes, versions.getOrDefault(its, RecentRecordHashes.NONE))) {
      return new byte[0];
    }
    records++;
    byte[] line = Arrays.copyOf(record, record.length + 1);
    line[record.length] = '\n';
    return line;
  }

  private static long keyHash(byte[] record, List<String> names) {
    if (names.isEmpty() || record[0] != '{') {
      return RecentRecordHashes.NONE;
    }
    TapMessage fields = new TapMessage(record);
    ByteArrayOutputStream key = new ByteArrayOutputStream();
    for (String name : names) {
      key.writeBytes(fields.json(name));
      key.write(',');
    }
    // Records that lack their key must not pass for versions of one another.
    return RecentRecordHashes.hash(
        names.stream().allMatch(fields::has) ? key.toByteArray() : record);
  }

  private void handleVersion(TapMessage message) {
    if (message.has("version")) {
      versions.put(message.text("stream"), RecentRecordHashes.hash(message.json("version")));
    }
  }

  private void handleState(TapMessage message) {
    if (message.json("value").length > LARGEST_STATE) {
      throw badLine("has a STATE of more than 1MiB", "select fewer streams in its catalog");
    }
    String value = new String(message.json("value"), UTF_8);
    // Taps repeat a STATE, and only a changed STATE covers the records before it.
    if (!message.has("value") || TapMessage.isSameValue(value, state)) {
      return;
    } else if (TapMessage.isSameValue(value, planned.from())) {
      state = planned.from();
      repeatFilter.markAllUncovered();
      isFull = false;
      return;
    }
    state = value;
    repeatFilter.markAllCovered();
    if (isReplay) {
      wasCutOff = TapMessage.isSameValue(value, planned.to());
    } else {
      isFull = records >= requireNonNullElse(settings.batchRecords(), Long.MAX_VALUE);
    }
  }

  private boolean selectedNothing() {
    return schemas.isEmpty() && !gaveAnyRecord;
  }

  private void requireStream() {
    // After the first sync this is only a warning, since a tap with nothing new need not give its
    // SCHEMA.
    if (selectedNothing() && !isReplay && planned.from().isEmpty() && planned.fromNote() == null) {
      throw new TxnException(
          ErrorCode.SOURCE_NOT_FOUND,
          tap.command().program() + " " + NOTHING_SELECTED,
          HOW_TO_SELECT);
    } else if (settings.stream() != null
        && !wasCutOff
        && repeatFilter.isEmpty()
        && !schemas.isEmpty()
        && schema().isEmpty()) {
      throw new TxnException(
          ErrorCode.SOURCE_NOT_FOUND,
          tap.command().program() + " has no stream \"" + stream + "\"",
          "choose from: " + String.join(", ", schemas.keySet()));
    }
  }

  private Optional<TapMessage> schema() {
    return Optional.ofNullable(stream).map(schemas::get);
  }

  private TxnException badLine(String how, String hint) {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT,
        "line " + lines + " of " + tap.command().program() + " " + how,
        hint);
  }
}
