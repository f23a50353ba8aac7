package dev.txn.engine.process;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.rows.ChunkQueue;
import dev.txn.engine.rows.ChunkWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes one attempt's batch from the emitter: digests it, decodes it and sends its chunks on. */
final class BatchCollector implements Collector, Closeable {
  /** How far a run reads on after a bad record, to see whether the source itself has failed. */
  private static final int READ_ON = 1 << 20;

  private final WorkOrder order;
  private final Pipeline pipeline;
  private final Cancellation cancellation;
  private final RejectSpool rejects;
  private final ChunkWriter writer;
  private final List<BatchInput.Part> parts = new ArrayList<>();
  private @Nullable InputDigest openRows;
  private @Nullable TxnException undecodable;

  BatchCollector(
      WorkOrder order,
      Pipeline pipeline,
      BitSet columnsRead,
      ChunkQueue chunks,
      Cancellation cancellation) {
    this.order = order;
    this.pipeline = pipeline;
    this.cancellation = cancellation;
    this.rejects = new RejectSpool(order, pipeline.policy().onBadRecord(), pipeline.secrets());
    this.writer =
        new ChunkWriter(
            pipeline.transform().columns(),
            columnsRead,
            (int) pipeline.policy().maxRecord().bytes(),
            chunks::put,
            this::badRecord,
            pipeline.secrets());
  }

  @Override
  public void collect(ByteInput input) throws IOException {
    Format format =
        requireNonNull(pipeline.source().format(), "an emitter of bytes names no format");
    startPart(input.name());
    InputDigest digest = new InputDigest();
    try (InputStream opened = input.open()) {
      InputStream in = digest.watch(opened);
      try {
        if (undecodable == null) {
          format.decode(in, writer);
        }
      } catch (TxnException e) {
        if (e.fault() != Fault.PERMANENT) {
          throw e;
        } else if (!isReplay()) {
          // A program that prints an error and exits with 1 has failed, and has not sent bad data.
          in.readNBytes(READ_ON);
          throw e;
        }
        undecodable = e;
      }
      in.transferTo(OutputStream.nullOutputStream());
    }
    addPart(digest);
  }

  @Override
  public RowWriter rows(String source) {
    startPart(source);
    openRows = new InputDigest();
    return new DigestedRows(writer, openRows);
  }

  @Override
  public Path scratchFolder() throws IOException {
    return Files.createDirectories(order.folder().resolve("scratch"));
  }

  @Override
  public void onCancel(Runnable action) {
    cancellation.onCancel(action);
  }

  @Override
  public boolean isReplay() {
    return order.expected() != null;
  }

  /**
   * Ends the batch. In a replay, changed input is reported before anything that follows from it.
   */
  BatchInput finish() {
    startPart("");
    writer.flush();
    BatchInput input =
        new BatchInput(
            InputDigest.ofParts(parts), writer.records(), rejects.count(), List.copyOf(parts));
    BatchInput expected = order.expected();
    if (expected != null && !expected.digest().equals(input.digest())) {
      throw new TxnException(
          Fault.SOURCE_CHANGED,
          difference(expected.parts()),
          "put the input back as it was, and replay again");
    } else if (undecodable != null) {
      throw undecodable;
    }
    return input;
  }

  @Override
  public void close() throws IOException {
    rejects.close();
  }

  private void badRecord(String source, long line, String reason, byte[] raw) {
    try {
      rejects.accept(source, line, reason, raw);
    } catch (TxnException e) {
      if (!isReplay() || openRows == null) {
        throw e;
      }
      // Rows are digested only as the emitter writes them, so a replay lets it go on.
      undecodable = requireNonNullElse(undecodable, e);
    }
  }

  private void startPart(String name) {
    if (openRows != null) {
      addPart(openRows);
      openRows = null;
    }
    writer.startSource(name);
  }

  private void addPart(InputDigest digest) {
    parts.add(digest.finish(pipeline.secrets().mask(writer.source())));
  }

  private String difference(List<BatchInput.Part> before) {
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
