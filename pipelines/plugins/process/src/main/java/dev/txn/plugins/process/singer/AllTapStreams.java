package dev.txn.plugins.process.singer;

import dev.txn.api.ErrorCode;
import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Cursor;
import dev.txn.api.source.StreamSettings;
import dev.txn.plugins.process.ProgramOutput;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs a tap once, and emits each of its streams under its name. */
final class AllTapStreams implements Closeable {
  private final ProgramOutput tap;
  private final PluginContext context;
  private final Collector collector;
  private final Cursor planned;
  private final TapCatalog catalog;
  private final TapBookmarks start;
  private final StreamNotes formerNotes;
  private final TapPosition position;
  private final Map<String, TapStream> streams = new LinkedHashMap<>();

  /** The first and the last RECORD of each stream, counted over all streams. */
  private final Map<String, Span> spans = new HashMap<>();

  private long records;

  /**
   * The new records that are part of no whole table, which are those that {@code batch_records}
   * counts.
   */
  private long changes;

  private boolean wasCutOff;

  private record Span(long first, long last) {
    boolean overlaps(Span other) {
      return first < other.last && other.first < last;
    }
  }

  AllTapStreams(ProgramOutput tap, SingerEmitterFactory.Settings settings, Cursor planned) {
    this.tap = tap;
    this.context = tap.command().context();
    this.collector = tap.collector();
    this.planned = planned;
    this.catalog =
        TapCatalog.read(settings.catalog() != null ? settings.catalog() : settings.properties());
    this.start = TapBookmarks.parse(planned.from());
    this.formerNotes = StreamNotes.decode(planned.fromNote());
    this.position = new TapPosition(planned, collector.isReplay(), settings.batchRecords());
  }

  Cursor emit() throws IOException {
    try (TapMessageReader messages = new TapMessageReader(tap)) {
      for (TapMessage message = messages.next();
          message != null;
          message = wasCutOff ? null : messages.next()) {
        handle(message, messages);
      }
    }
    close();
    if (streams.isEmpty()) {
      reportNothingSelected();
    }
    // A tap with nothing new need not give a SCHEMA, so only the catalog can say that a stream is
    // gone.
    Map<String, StreamNotes.Note> notes = new HashMap<>(formerNotes.byStream());
    if (!wasCutOff && !streams.isEmpty()) {
      collector.reportStreams(
          Stream.concat(
                  streams.keySet().stream(),
                  notes.keySet().stream().filter(name -> !catalog.find(name).isDeselected()))
              .collect(Collectors.toSet()));
    }
    TapBookmarks end = TapBookmarks.parse(position.state());
    for (TapStream stream : streams.values()) {
      boolean isChild = isChild(stream);
      boolean isComplete = userSays(stream).orElseGet(() -> isWholeTable(stream, end, isChild));
      if (!isComplete) {
        stream.repeatFilter.warnings().forEach(warning -> warn(stream, warning));
      }
      // What has come of a complete stream before the tap was stopped is at most its SCHEMA.
      if (!(isComplete && wasCutOff) || stream.fullSync.isClosed()) {
        stream.emit(collector, isComplete);
        notes.put(
            stream.name,
            new StreamNotes.Note(stream.nextHashes(isComplete, position.hasMoved()), isChild));
      }
    }
    if (!wasCutOff) {
      collector.endOfSource();
    }
    return new Cursor(
        planned.from(),
        position.state(),
        planned.fromNote(),
        notes.isEmpty() ? planned.fromNote() : StreamNotes.encode(notes));
  }

  @Override
  public void close() throws IOException {
    for (TapStream stream : streams.values()) {
      stream.close();
    }
  }

  private void handle(TapMessage message, TapMessageReader messages) throws IOException {
    switch (message.type()) {
      case "SCHEMA" -> streamOf(message, messages).describe(message);
      case "ACTIVATE_VERSION" -> streamOf(message, messages);
      case "RECORD" -> handleRecord(streamOf(message, messages), message);
      case "STATE" ->
          position.follow(
              message,
              changes,
              streams.values().stream().map(stream -> stream.repeatFilter).toList());
      default -> {
        // The specification lets taps add messages of their own.
      }
    }
  }

  /**
   * Stops the tap only outside a whole table, since a table that comes in two transactions is
   * complete in neither.
   */
  private void handleRecord(TapStream stream, TapMessage message) throws IOException {
    wasCutOff =
        position.isFull()
            && !mayBeWhole(stream)
            && streams.values().stream()
                .noneMatch(
                    other -> mayBeWhole(other) && other.hasRecords() && !other.fullSync.isClosed());
    if (!wasCutOff) {
      records++;
      spans.merge(
          stream.name,
          new Span(records, records),
          (known, next) -> new Span(known.first(), next.last()));
      if (stream.add(message.json("record")) && !mayBeWhole(stream)) {
        changes++;
      }
    }
  }

  /** Returns the stream of a message, which has then followed it. */
  private TapStream streamOf(TapMessage message, TapMessageReader messages) throws IOException {
    String name = message.text("stream");
    if (name.isEmpty()) {
      throw messages.badLine(
          "names no stream", "have the tap give each " + message.type() + " a \"stream\"");
    }
    TapStream stream = streams.get(name);
    if (stream == null) {
      stream =
          new TapStream(
              name,
              collector.scratchFolder().resolve("stream-" + streams.size()),
              formerNotes.of(name),
              catalog.find(name),
              start);
      streams.put(name, stream);
    }
    stream.fullSync.follow(message);
    return stream;
  }

  private boolean mayBeWhole(TapStream stream) {
    return userSays(stream).orElseGet(stream.fullSync::isPossible);
  }

  /** What the pipeline file says about whether the stream's batches are complete. */
  private Optional<Boolean> userSays(TapStream stream) {
    StreamSettings settings = context.streams();
    return settings.isComplete(stream.name)
        ? Optional.of(true)
        : Optional.ofNullable(settings.byName().get(stream.name))
            .map(StreamSettings.Entry::complete);
  }

  /**
   * A later run with one changed parent does not mix the two streams, so the note remembers a run
   * that did.
   */
  private boolean isChild(TapStream stream) {
    Span span = spans.get(stream.name);
    return formerNotes.of(stream.name).isChild()
        || (span != null
            && streams.values().stream()
                .filter(other -> !other.name.equals(stream.name) && !mayBeWhole(other))
                .map(other -> spans.get(other.name))
                .anyMatch(other -> other != null && other.overlaps(span)));
  }

  private boolean isWholeTable(TapStream stream, TapBookmarks end, boolean isChild) {
    FullSync sync = stream.fullSync;
    String advice =
        ". If the tap always sends all its rows, set \"complete: true\" for it under \"streams\";"
            + " if not, \"complete: false\" ends this warning";
    if (wasCutOff) {
      return sync.isClosed();
    } else if (sync.isClaimed()) {
      Optional<String> doubt = sync.findDoubt(end, isChild);
      if (stream.hasNewRecords() || (!stream.hasRecords() && !isChild)) {
        doubt.ifPresent(
            reason ->
                warn(
                    stream,
                    "gave a full-table sync that replaces no rows, since " + reason + advice));
      }
      return doubt.isEmpty();
    } else if (stream.hasNewRecords()
        && formerNotes.byStream().containsKey(stream.name)
        && !isChild
        && !sync.isIncremental()
        && end.hasBookmarks()
        && !sync.hasPositionIn(end)) {
      warn(stream, "keeps no bookmark, so its records may be repeats" + advice);
    }
    return false;
  }

  /**
   * After the first sync this is only a warning, since a tap with nothing new need not give its
   * SCHEMA.
   */
  private void reportNothingSelected() {
    String finding = tap.command().program() + " " + TapMessageReader.NOTHING_SELECTED;
    if (collector.isReplay()) {
      return;
    } else if (planned.from().isEmpty() && planned.fromNote() == null) {
      throw new TxnException(ErrorCode.SOURCE_NOT_FOUND, finding, TapMessageReader.HOW_TO_SELECT);
    }
    context.warn(finding + "; " + TapMessageReader.HOW_TO_SELECT);
  }

  private void warn(TapStream stream, String warning) {
    if (!collector.isReplay()) {
      context.warn("stream " + stream.name + ": " + tap.command().program() + " " + warning);
    }
  }
}
