package dev.txn.plugins.process.singer;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Cursor;
import dev.txn.plugins.process.ProgramOutput;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Streams the records of one stream of a Singer tap as JSON Lines, for a pipeline without named
 * streams. Reading them also finds the tap's schema and its last STATE.
 */
final class TapRecords implements ByteInput {
  private final ProgramOutput tap;
  private final SingerEmitterFactory.Settings settings;
  private final Cursor planned;
  private final boolean isReplay;
  private final boolean isComplete;
  private final TapPosition position;
  private final TapRepeatFilter repeatFilter;
  private final Map<String, TapMessage> schemas = new LinkedHashMap<>();
  private final Map<String, List<String>> keys = new HashMap<>();
  private final Map<String, Long> versions = new HashMap<>();
  private @Nullable String stream;
  private long records;
  private boolean gaveAnyRecord;
  private boolean wasCutOff;

  TapRecords(
      ProgramOutput tap, SingerEmitterFactory.Settings settings, Cursor planned, boolean isReplay) {
    this.tap = tap;
    this.settings = settings;
    this.planned = planned;
    this.isReplay = isReplay;
    this.isComplete = tap.command().context().streams().isComplete("");
    this.position = new TapPosition(planned, isReplay, settings.batchRecords());
    this.repeatFilter =
        new TapRepeatFilter(
            StreamNotes.decode(planned.fromNote())
                .hashesOf(requireNonNullElse(settings.stream(), "")));
    this.stream = settings.stream();
  }

  @Override
  public String name() {
    return "records of " + tap.command().program();
  }

  @Override
  public InputStream open() throws IOException {
    TapMessageReader messages = new TapMessageReader(tap);
    return new PiecewiseInputStream() {
      @Override
      protected byte @Nullable [] nextPiece() throws IOException {
        TapMessage message = wasCutOff ? null : messages.next();
        if (message == null) {
          requireStream();
        }
        return message == null ? null : handle(message, messages);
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
      warnings.add(TapMessageReader.NOTHING_SELECTED + "; " + TapMessageReader.HOW_TO_SELECT);
    }
    return warnings;
  }

  Cursor cursor() {
    return new Cursor(
        planned.from(),
        position.state(),
        planned.fromNote(),
        repeatFilter.isEmpty() || (records == 0 && !position.hasMoved())
            ? planned.fromNote()
            : repeatFilter.note());
  }

  private byte[] handle(TapMessage message, TapMessageReader messages) {
    switch (message.type()) {
      case "RECORD" -> {
        gaveAnyRecord = true;
        // The batch ends only here, so that it includes the STATE messages before this record.
        wasCutOff = position.isFull() && !isComplete;
        return wasCutOff ? new byte[0] : recordOf(message, messages);
      }
      case "SCHEMA" -> {
        schemas.put(message.text("stream"), message);
        keys.put(message.text("stream"), TapSchema.keyOf(message));
      }
      case "ACTIVATE_VERSION" -> handleVersion(message);
      case "STATE" -> {
        position.follow(message, records, List.of(repeatFilter));
        wasCutOff = isReplay && position.isFull() && !isComplete;
      }
      default -> {
        // The specification lets taps add messages of their own.
      }
    }
    return new byte[0];
  }

  private byte[] recordOf(TapMessage message, TapMessageReader messages) {
    String its = message.text("stream");
    stream = requireNonNullElse(stream, its);
    if (!its.equals(stream) && settings.stream() == null) {
      throw messages.badLine(
          "is of the stream \"" + its + "\", after records of \"" + stream + "\"",
          "choose one with \"stream\", or read them all with {stream} in an output, as in \"path:"
              + " out/{stream}\"");
    }
    byte[] record = message.json("record");
    if (!its.equals(stream)) {
      return new byte[0];
    }
    handleVersion(message);
    // A complete batch needs its unchanged records too, or their keys would be deleted.
    if (!isComplete
        && repeatFilter.isRepeat(
            RecentRecordHashes.Hashes.of(record, keys.getOrDefault(its, List.of())),
            versions.getOrDefault(its, RecentRecordHashes.NONE))) {
      return new byte[0];
    }
    records++;
    byte[] line = Arrays.copyOf(record, record.length + 1);
    line[record.length] = '\n';
    return line;
  }

  private void handleVersion(TapMessage message) {
    if (message.has("version")) {
      versions.put(message.text("stream"), RecentRecordHashes.hash(message.json("version")));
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
          tap.command().program() + " " + TapMessageReader.NOTHING_SELECTED,
          TapMessageReader.HOW_TO_SELECT);
    } else if (settings.stream() != null
        && !wasCutOff
        && records == 0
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
}
