package dev.txn.plugins.kafka;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.Format;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.EmitterFactory;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.OpaqueEmitterFactory;
import dev.txn.api.source.SourceReaderFactory;
import dev.txn.api.source.StreamSupport;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The emitter {@code kafka}, which takes the cluster from its coordinator. */
public abstract class KafkaEmitterFactory
    implements SourceReaderFactory<KafkaEmitterFactory.Settings, OffsetRanges> {
  private static final String SUMMARY =
      "Reads the committed records that the coordinator kafka has planned.";

  /** How records become rows. */
  public record Settings(
      @Doc(
              "The format of the records' values. Put the format's own settings beside this"
                  + " one. In `jsonl` each value is one object, and `csv` usually needs `header:"
                  + " false`.")
          @Default("jsonl")
          String format,
      @Doc("The parts of a record, besides its value, that become columns.")
          @Nullable List<RecordMetadataField> include) {
    public Settings {
      if (format.equals(Format.PARQUET)) {
        throw new SettingException(
            "format", "the values of a topic cannot be Parquet", "use jsonl, csv, lines or logfmt");
      }
    }

    List<RecordMetadataField> metadataFields() {
      return requireNonNullElse(include, List.<RecordMetadataField>of()).stream()
          .distinct()
          .toList();
    }
  }

  KafkaEmitterFactory() {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Class<OffsetRanges> metadata() {
    return OffsetRanges.class;
  }

  @Override
  public Optional<String> format(Settings settings) {
    return Optional.of(settings.format());
  }

  @Override
  public Format wrap(Settings settings, Format named) {
    return RecordDecoder.wrapFormat(named, settings.metadataFields());
  }

  @Override
  public List<Column> addedColumns(Settings settings) {
    return settings.metadataFields().stream().map(RecordMetadataField::column).toList();
  }

  @Override
  public StreamSupport streams(Settings settings, Record coordinatorSettings) {
    return StreamSupport.ON_REQUEST;
  }

  @Override
  public Optional<String> howToLeaveOut(String stream) {
    return Optional.of("take \"" + stream + "\" out of \"topics\"");
  }

  private static final class BasicReader extends RangeReader implements Emitter<OffsetRanges> {
    BasicReader(List<Column> added, EmitterContext context) {
      super(added, context);
    }

    @Override
    public void emitBatch(Attempt attempt, OffsetRanges planned, Collector collector)
        throws IOException {
      read(attempt, planned, collector, false);
    }
  }

  private static final class OpaqueReader extends RangeReader
      implements OpaqueEmitter<OffsetRanges> {
    OpaqueReader(List<Column> added, EmitterContext context) {
      super(added, context);
    }

    /** Cuts ranges short only on the first read. Ranges that have been read once are final. */
    @Override
    public OffsetRanges emitBatch(Attempt attempt, OffsetRanges planned, Collector collector)
        throws IOException {
      return read(
          attempt, planned, collector, planned.unreached() == null && !collector.isReplay());
    }
  }

  /** The basic emitter, which reads all the planned ranges or fails. */
  @Plugin(name = "kafka", summary = SUMMARY)
  public static final class Basic extends KafkaEmitterFactory
      implements EmitterFactory<Settings, OffsetRanges> {
    @Override
    public Emitter<OffsetRanges> create(Settings settings, EmitterContext context) {
      return new BasicReader(addedColumns(settings), context);
    }
  }

  /** The opaque emitter, which leaves a partition that does not answer to a later transaction. */
  @Plugin(name = "kafka", summary = SUMMARY)
  public static final class Opaque extends KafkaEmitterFactory
      implements OpaqueEmitterFactory<Settings, OffsetRanges> {
    @Override
    public OpaqueEmitter<OffsetRanges> create(Settings settings, EmitterContext context) {
      return new OpaqueReader(addedColumns(settings), context);
    }
  }
}
