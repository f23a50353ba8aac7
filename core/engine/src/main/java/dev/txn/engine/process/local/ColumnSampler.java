package dev.txn.engine.process.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.Store;
import dev.txn.engine.log.StreamHistory;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.EnginePluginContext;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.rows.ColumnGuesser;
import dev.txn.engine.rows.DecodeOptions;
import dev.txn.engine.rows.FieldObserver;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Deadline;
import dev.txn.engine.support.Durations;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Ticker;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Guesses columns from the first {@link ColumnGuesser#SAMPLE_SIZE} records of a source that is free
 * to read. It reads as many batches as that takes, so that the guess does not depend on the batch
 * size.
 */
public final class ColumnSampler implements Collector {
  private static final int HEAD_BYTES = 1 << 20;
  private static final int MAX_TEXT_BYTES = 2000;

  private final Pipeline pipeline;
  private final @Nullable SampleListener listener;
  private Map<String, String> row = new LinkedHashMap<>();
  private final Path scratch;
  private final FieldObserver fields;
  private final ChunkWriter writer;
  private final Cancellation cancellation = new Cancellation();
  private List<Column> parquetColumns;
  private final List<String> doubts = new ArrayList<>();
  private long good;
  private long bad;
  private @Nullable String firstDefect;

  /**
   * What the sample showed.
   *
   * @param columns the known columns, and a guess for each other field; none if there was no record
   * @param firstDefect why the first bad record is bad, or why the sample ended early
   * @param warnings what the format has to say of the input
   * @param doubts those of the warnings that a run with these columns will not repeat
   */
  public record Sample(
      List<Column> columns,
      long good,
      long bad,
      @Nullable String firstDefect,
      List<String> warnings,
      List<String> doubts) {}

  private static final class Enough extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private ColumnSampler(Pipeline pipeline, Path scratch, @Nullable SampleListener listener) {
    this.listener = listener;
    this.pipeline = pipeline;
    this.scratch = scratch;
    List<Column> known = pipeline.transform().columns();
    this.parquetColumns = known;
    this.fields =
        new FieldObserver(known, pipeline.source().columns()) {
          @Override
          public void warnOfGuess(String message) {
            warn(message);
            doubts.add(message);
          }

          @Override
          public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {
            super.extraField(name, kind, utf8, from, to);
            if (listener != null) {
              row.put(name, kind == FieldKind.NULL ? "" : textOf(utf8, from, to));
            }
          }

          @Override
          public void endRow(String source, long line) {
            super.endRow(source, line);
            countGood(source, line);
          }
        };
    this.writer =
        new ChunkWriter(
            known,
            known,
            DecodeOptions.of(pipeline, Ticker.SYSTEM.now()),
            fields,
            new BitSet(),
            chunk -> {},
            this::countBad);
  }

  /**
   * Takes the sample. Unreadable input only ends the sample early: the run reports the error when
   * it reaches that input.
   *
   * @param listener sees the records, and ends the sample; null for a sample of the usual size
   */
  public static Sample take(
      Pipeline pipeline,
      EnginePluginContext pluginContext,
      Iterator<Transaction> batches,
      Path scratch,
      @Nullable SampleListener listener) {
    ColumnSampler sampler = new ColumnSampler(pipeline, scratch, listener);
    boolean isInTime = true;
    try (OpaqueEmitter<JsonNode> emitter = pipeline.source().emitter().open(pluginContext)) {
      while (isInTime && batches.hasNext()) {
        Transaction batch = batches.next();
        isInTime =
            Deadline.within(
                    pipeline.policy().timeout(),
                    () -> emitter.emitBatch(batch.lastAttempt(), batch.metadata(), sampler))
                .isPresent();
      }
    } catch (Enough e) {
      // The sample is full.
    } catch (IOException | TxnException e) {
      sampler.firstDefect =
          requireNonNullElse(sampler.firstDefect, Failures.classify(e, Fault.PASSING).getMessage());
    }
    if (!isInTime) {
      sampler.cancellation.cancel();
      throw new TxnException(
          ErrorCode.COLUMNS_NOT_GUESSED,
          "guessing the columns was not done after "
              + Durations.format(pipeline.policy().timeout()),
          "raise \"timeout\", or declare \"columns\" in the emitter");
    }
    return new Sample(
        pipeline.transform().parquet()
            ? sampler.parquetColumns
            : sampler.fields.guesser().columns(),
        sampler.good,
        sampler.bad,
        sampler.firstDefect,
        sampler.fields.warnings(),
        sampler.doubts.stream().distinct().toList());
  }

  @Override
  public void collect(ByteInput input) throws IOException {
    try (InputStream bytes = new BufferedInputStream(input.open())) {
      if (listener != null) {
        bytes.mark(HEAD_BYTES);
        listener.head(input.name(), bytes.readNBytes(HEAD_BYTES));
        bytes.reset();
      }
      if (!pipeline.transform().parquet()) {
        BatchDecoder.decode(pipeline, input, bytes, writer);
        return;
      }
      Path copy = scratchFolder().resolve("sample");
      Files.copy(bytes, copy, StandardCopyOption.REPLACE_EXISTING);
      try (SqlEngine engine = new SqlEngine(pipeline.policy().memory(), null)) {
        parquetColumns =
            engine
                .describeParquet(input.name(), copy, pipeline.source().columns())
                .withNewColumns(parquetColumns, pipeline.source().columns());
      }
      good++;
      throw new Enough();
    }
  }

  @Override
  public RowWriter rows(String source) {
    writer.startSource(source, 0);
    return writer;
  }

  @Override
  public RowWriter rows(String source, List<Column> declared) {
    fields.types(declared);
    throw new Enough();
  }

  @Override
  public Store store() {
    return StreamHistory.none().newStore(null);
  }

  @Override
  public Path scratchFolder() throws IOException {
    return Files.createDirectories(scratch);
  }

  @Override
  public void onCancel(Runnable action) {
    cancellation.onCancel(action);
  }

  @Override
  public boolean isReplay() {
    return false;
  }

  private void countGood(String source, long line) {
    if (!writer.isRowBad()) {
      good++;
      endRecord(source, line, null, "");
    }
  }

  private void countBad(String source, long line, String reason, byte[] raw) {
    firstDefect = requireNonNullElse(firstDefect, source + ":" + line + ": " + reason);
    bad++;
    endRecord(source, line, reason, textOf(raw, 0, raw.length));
  }

  private void endRecord(String source, long line, @Nullable String defect, String raw) {
    boolean wantsMore =
        listener == null
            ? good + bad < ColumnGuesser.SAMPLE_SIZE
            : listener.accept(new SampleListener.Sampled(source, line, row, defect, raw));
    if (!wantsMore) {
      throw new Enough();
    }
    row = new LinkedHashMap<>();
  }

  private static String textOf(byte[] utf8, int from, int to) {
    return new String(utf8, from, Math.min(to - from, MAX_TEXT_BYTES), UTF_8);
  }
}
