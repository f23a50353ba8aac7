package dev.txn.engine.process.local;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.engine.log.KeptInput;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.support.ProgressMeter;
import dev.txn.engine.support.Secrets;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Receives one attempt's batch from the emitter, and digests it. If the bytes may be needed a
 * second time and the source is not free to read again, it keeps a copy, so that the emitter runs
 * only once.
 */
final class BatchCollector implements Collector {
  /**
   * How many more bytes are read after a bad record, to see whether the source itself has failed.
   */
  private static final int BYTES_READ_AFTER_ERROR = 1 << 20;

  private final AttemptRequest request;
  private final Pipeline pipeline;
  private final Cancellation cancellation;
  private final HelperThreads threads;
  private final ProgressMeter meter;
  private final boolean copiesInput;
  private final Secrets secretsNotInMetadata;
  private @Nullable KeptBatch kept;
  private final List<BatchInput.Part> parts = new ArrayList<>();
  private final List<CollectedInput> inputsRead = new ArrayList<>();
  private @Nullable BatchDecoder decoder;
  private @Nullable InputDigest openRows;
  private String rowsSource = "";
  private boolean isLast;

  /** An input that was read, and where its copy is if one was made. */
  record CollectedInput(ByteInput input, Path copy, BatchInput.Part part) {}

  /** Copies and counts all that is read or skipped. Closing it does nothing. */
  private static final class Tee extends BlockInputStream {
    private final InputStream in;
    private final OutputStream copy;
    private final ProgressMeter meter;

    Tee(InputStream in, OutputStream copy, ProgressMeter meter) {
      this.in = in;
      this.copy = copy;
      this.meter = meter;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = in.read(buffer, offset, length);
      if (count > 0) {
        copy.write(buffer, offset, count);
        meter.read(count, 0);
      }
      return count;
    }
  }

  BatchCollector(
      AttemptRequest request,
      Pipeline pipeline,
      Cancellation cancellation,
      HelperThreads threads,
      ProgressMeter meter) {
    this.threads = threads;
    this.meter = meter;
    this.request = request;
    this.pipeline = pipeline;
    this.cancellation = cancellation;
    this.secretsNotInMetadata = pipeline.secrets().notIn(Json.text(request.metadata()));
    this.kept =
        pipeline.keepsInput() && request.expectedInput() == null
            ? new KeptBatch(KeptInput.inAttempt(request.folder()), pipeline.secrets())
            : null;
    // DuckDB opens Parquet by file name, and only a private copy is sure to match the digest.
    this.copiesInput =
        pipeline.transform().parquet()
            || (pipeline.source().columns().mayAddColumns(request.columns())
                && !pipeline.source().emitter().factory().isFreeToRead());
  }

  /**
   * Runs the emitter, and returns the final metadata. Without a decoder, the bytes are only
   * digested and copied.
   */
  JsonNode runEmitter(OpaqueEmitter<JsonNode> emitter, @Nullable BatchDecoder into)
      throws IOException {
    decoder = into;
    JsonNode metadata = emitter.emitBatch(request.attempt(), request.metadata(), this);
    endRows();
    BatchInput expected = request.expectedInput();
    if (expected != null && !expected.digest().equals(InputDigest.ofParts(parts))) {
      throw new TxnException(
          ErrorCode.SOURCE_CHANGED,
          describeDifference(expected.parts()),
          "put the input back as it was, or take it as it now is with --accept-changed");
    } else if (kept != null) {
      kept.seal();
    }
    return metadata;
  }

  /** Decodes the same inputs again, without running the emitter. */
  void decodeAgain(BatchDecoder into) throws IOException {
    for (CollectedInput each : inputsRead) {
      InputDigest digest = new InputDigest();
      try (InputStream opened =
          copiesInput ? Files.newInputStream(each.copy()) : each.input().open()) {
        read(each.input(), new Tee(opened, digest.feeding(), ProgressMeter.NONE), into);
      }
      if (!digest.finish("").digest().equals(each.part().digest())) {
        throw new TxnException(
            ErrorCode.SOURCE_BUSY, each.input().name() + " changed while it was read");
      }
    }
  }

  List<CollectedInput> inputsRead() {
    return inputsRead;
  }

  BatchInput describe(
      long records,
      long rejected,
      List<BatchInput.Part> lookups,
      BatchInput.@Nullable Deduped dedupe) {
    return new BatchInput(
        InputDigest.ofParts(parts), records, rejected, List.copyOf(parts), lookups, dedupe);
  }

  @Override
  public void collect(ByteInput input) throws IOException {
    endRows();
    InputDigest digest = new InputDigest();
    Path copy = request.folder().resolve("input-" + inputsRead.size());
    try (InputStream opened = input.open();
        OutputStream plain =
            copiesInput ? Files.newOutputStream(copy) : OutputStream.nullOutputStream();
        OutputStream packed =
            kept == null
                ? OutputStream.nullOutputStream()
                : kept.add(
                    pipeline.transform().origin() ? input.name() : storedName(input.name()),
                    input.linesLeftOut());
        OutputStream beside =
            new BackgroundOutputStream(
                digest.feeding(plain, packed), threads.pool(), threads.isCoreFree())) {
      read(input, new Tee(opened, beside, meter), decoder);
    }
    inputsRead.add(new CollectedInput(input, copy, addPart(digest, input.name())));
  }

  @Override
  public RowWriter rows(String source) {
    endRows();
    // Kept input holds only bytes, and part of a batch would be useless, so nothing is kept.
    kept = null;
    rowsSource = source;
    openRows = new InputDigest();
    return new DigestingRowWriter(
        requireNonNull(decoder, "an emitter of Parquet writes rows").rows(source), openRows);
  }

  @Override
  public void endOfSource() {
    isLast = true;
  }

  boolean isLast() {
    return isLast;
  }

  @Override
  public Path scratchFolder() throws IOException {
    return Files.createDirectories(request.folder().resolve("scratch"));
  }

  @Override
  public void onCancel(Runnable action) {
    cancellation.onCancel(action);
  }

  @Override
  public boolean isReplay() {
    return request.expectedInput() != null;
  }

  @Override
  public boolean acceptsChanged() {
    return request.pinned().acceptsChanged();
  }

  private static void read(ByteInput input, InputStream bytes, @Nullable BatchDecoder into)
      throws IOException {
    try {
      if (into != null) {
        into.decode(input, bytes);
      }
    } catch (TxnException e) {
      if (e.fault() == Fault.PERMANENT) {
        // A program that prints an error and exits with 1 has failed, and has not sent bad data.
        bytes.readNBytes(BYTES_READ_AFTER_ERROR);
      }
      throw e;
    }
    bytes.transferTo(OutputStream.nullOutputStream());
  }

  private void endRows() {
    if (openRows != null) {
      addPart(openRows, rowsSource);
      openRows = null;
    }
  }

  private BatchInput.Part addPart(InputDigest digest, String name) {
    BatchInput.Part part = digest.finish(storedName(name));
    parts.add(part);
    return part;
  }

  /**
   * Masks the secrets in an input's name, such as a token in a URL, to keep them out of the state.
   * A value that the metadata holds anyway, such as a file's name, is not masked.
   */
  private String storedName(String name) {
    return secretsNotInMetadata.mask(name);
  }

  private String describeDifference(List<BatchInput.Part> before) {
    for (int i = 0; i < Math.min(before.size(), parts.size()); i++) {
      BatchInput.Part then = before.get(i);
      BatchInput.Part now = parts.get(i);
      if (!then.digest().equals(now.digest())) {
        return now.name()
            + " has changed: "
            + (then.bytes() == now.bytes()
                ? "it has the same size, but other content"
                : "it had " + then.bytes() + " bytes, and now has " + now.bytes());
      }
    }
    return "the input had " + before.size() + " parts, and now has " + parts.size();
  }
}
