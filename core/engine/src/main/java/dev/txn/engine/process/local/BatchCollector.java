package dev.txn.engine.process.local;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.DamagedInput;
import dev.txn.api.source.Store;
import dev.txn.api.source.StreamBatch;
import dev.txn.engine.log.KeptInput;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.process.input.CommittedInput;
import dev.txn.engine.process.input.DeclaredRowWriter;
import dev.txn.engine.process.input.DigestingRowWriter;
import dev.txn.engine.process.input.InputDigest;
import dev.txn.engine.process.input.KeptBatch;
import dev.txn.engine.process.input.RowEncoder;
import dev.txn.engine.process.input.RunOfRows;
import dev.txn.engine.support.ProgressMeter;
import dev.txn.engine.support.Secrets;
import dev.txn.engine.support.json.Json;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Receives one stream's part of a batch from the emitter, and digests it. If the input may be
 * needed a second time and the source is not free to read again, it keeps a copy, so that the
 * emitter runs only once.
 */
final class BatchCollector implements Collector, KeptBatch.Reader, Closeable {
  /**
   * How many more bytes are read after a bad record, to see whether the source itself has failed.
   */
  private static final int BYTES_READ_AFTER_ERROR = 1 << 20;

  private final AttemptScope scope;
  private final StreamTask task;
  private final Pipeline pipeline;
  private final Collector attempt;
  private final boolean copiesInput;
  private final Secrets secretsNotInMetadata;
  private final @Nullable KeptBatch kept;
  private final KeptBatch rowCopies;
  private final List<BatchInput.Part> parts = new ArrayList<>();
  private final List<CollectedInput> filesRead = new ArrayList<>();
  private final List<Decoding> decodings = new ArrayList<>();
  private @Nullable BatchDecoder decoder;
  private @Nullable RunOfRows openRows;
  private boolean endsLine;
  private boolean hasText;
  private boolean hasUncopiedRows;
  private final Set<Integer> redactedParts = new HashSet<>();

  /** An input of bytes that was read, and where its copy is if one was made. */
  record CollectedInput(ByteInput input, Path copy, BatchInput.Part part) {}

  /** Decodes an input that was read before. */
  private interface Decoding {
    void into(BatchDecoder decoder) throws IOException;
  }

  /** {@code attempt} takes the calls that concern more than this stream. */
  BatchCollector(AttemptScope scope, StreamTask task, boolean readsBeforeSql, Collector attempt) {
    this.scope = scope;
    this.task = task;
    this.pipeline = task.pipeline();
    this.attempt = attempt;
    AttemptRequest request = task.request();
    this.secretsNotInMetadata = pipeline.secrets().notIn(Json.text(request.metadata()));
    this.kept =
        scope.keepsInput()
            ? new KeptBatch(KeptInput.inAttempt(request.folder()), pipeline.secrets())
            : null;
    this.rowCopies =
        requireNonNullElse(
            kept, new KeptBatch(request.folder().resolve("rows"), pipeline.secrets()));
    // DuckDB opens Parquet by file name, and only a private copy is sure to match the digest.
    this.copiesInput =
        readsBeforeSql
            || (pipeline.source().columns().mayAddColumns(request.columns())
                && !pipeline.source().emitter().factory().isFreeToRead());
  }

  /**
   * Runs the emitter's part for this stream. Without a decoder, the input is only digested and
   * copied.
   */
  void runEmitter(StreamBody body, @Nullable BatchDecoder into) throws IOException {
    decoder = into;
    body.emit(this);
    endRows();
    InputDigest.requireUnchanged(task.request().expectedInput(), parts);
    refuseIfCutShort();
  }

  /** Decodes the same inputs again, without running the emitter. */
  void decodeAgain(BatchDecoder into) throws IOException {
    if (hasUncopiedRows) {
      throw new TxnException(
          ErrorCode.COLUMN_MISMATCH,
          "a new field came in the middle of the batch, and the rows before it cannot be read"
              + " again",
          "declare it under \"columns\" with \"optional: true\", or set \"keep: {input: 1d}\", and"
              + " run the same command again");
    }
    for (Decoding each : decodings) {
      each.into(into);
    }
  }

  List<CollectedInput> filesRead() {
    return filesRead;
  }

  List<BatchInput.Part> parts() {
    return List.copyOf(parts);
  }

  String digest() {
    return InputDigest.ofParts(parts);
  }

  boolean endsLine() {
    return endsLine;
  }

  /** Whether the input is only white space. An empty run of rows is not: it names its columns. */
  boolean isBlank() {
    return !hasText
        && parts.stream().mapToLong(BatchInput.Part::bytes).sum()
            == filesRead.stream().mapToLong(each -> each.part().bytes()).sum();
  }

  @Nullable KeptBatch kept() {
    return kept;
  }

  @Override
  public void expectRedacted(int index) {
    redactedParts.add(index);
  }

  @Override
  public void collect(ByteInput input) throws IOException {
    endRows();
    InputDigest digest = scope.newInputDigest();
    Path copy = task.request().folder().resolve("input-" + filesRead.size());
    HelperThreads threads = scope.tools().threads();
    try (InputStream opened = input.open();
        OutputStream plain =
            copiesInput ? Files.newOutputStream(copy) : OutputStream.nullOutputStream();
        OutputStream packed =
            kept == null
                ? OutputStream.nullOutputStream()
                : kept.add(keptName(input.name()), input.linesLeftOut());
        OutputStream beside =
            new BackgroundOutputStream(
                digest.feeding(plain, packed), threads.pool(), threads.isCoreFree())) {
      Tee bytes = new Tee(opened, beside, scope.tools().pluginContext().meter());
      read(input, bytes, decoder);
      endsLine = bytes.endsLine();
      hasText |= bytes.hasText();
    }
    CollectedInput collected =
        new CollectedInput(
            input,
            copy,
            input instanceof CommittedInput committed
                ? committed.part()
                : digest.finish(storedName(input.name())));
    addPart(collected.part());
    filesRead.add(collected);
    decodings.add(into -> readAgain(collected, into));
  }

  @Override
  public RowWriter rows(String source) {
    List<Column> columns = task.request().columns();
    RowEncoder encoder = startRows(source, columns, false, decoder == null);
    int index = rowCopies.size() - 1;
    decodings.add(
        into ->
            rowCopies.playRows(
                index,
                new DigestingRowWriter(
                    into.rows(source), new RowEncoder(null), scope.newInputDigest())));
    openRows =
        new DigestingRowWriter(
            decoder == null ? BatchDecoder.discarding(task, columns, source) : decoder.rows(source),
            encoder,
            scope.newInputDigest());
    return openRows;
  }

  @Override
  public RowWriter rows(String source, List<Column> fields) {
    List<Column> columns = task.request().columns();
    boolean hasNewField =
        fields.stream()
            .anyMatch(
                field ->
                    columns.stream().noneMatch(column -> column.from().contains(field.name())));
    RowEncoder encoder =
        startRows(
            source,
            fields,
            true,
            decoder == null || (hasNewField && pipeline.source().columns().mayAddColumns(columns)));
    int index = rowCopies.size() - 1;
    decodings.add(
        into ->
            rowCopies.playRows(
                index,
                new DeclaredRowWriter(
                    source,
                    fields,
                    into.rows(source, fields),
                    pipeline.source().format(),
                    new RowEncoder(null),
                    true)));
    openRows =
        new DeclaredRowWriter(
            source,
            fields,
            decoder == null ? null : decoder.rows(source, fields),
            pipeline.source().format(),
            encoder,
            ignoresOrder());
    return openRows;
  }

  @Override
  public void stream(StreamBatch batch, StreamBody body) throws IOException {
    attempt.stream(batch, body);
  }

  @Override
  public void reportStreams(Set<String> names) {
    attempt.reportStreams(names);
  }

  @Override
  public void reportIncomplete() {
    attempt.reportIncomplete();
  }

  @Override
  public boolean isResync(String stream) {
    return attempt.isResync(stream);
  }

  @Override
  public Store store() {
    return attempt.store();
  }

  @Override
  public void endOfSource() {
    attempt.endOfSource();
  }

  @Override
  public Path scratchFolder() throws IOException {
    return Files.createDirectories(task.request().folder().resolve("scratch"));
  }

  @Override
  public void onCancel(Runnable action) {
    attempt.onCancel(action);
  }

  @Override
  public boolean isReplay() {
    return attempt.isReplay();
  }

  @Override
  public boolean acceptsChanged() {
    return attempt.acceptsChanged();
  }

  /** Closes the copy of the rows that a failed emitter has left unfinished. */
  @Override
  public void close() throws IOException {
    endRows();
  }

  /**
   * A text export that is cut short reads as a whole one with fewer rows, and would delete the
   * others. Only its last byte tells.
   */
  private void refuseIfCutShort() {
    if (task.isComplete()
        && !endsLine
        && scope.stored() == null
        && pipeline.source().emitter().factory().isFreeToRead()
        && !filesRead.isEmpty()
        && parts.get(parts.size() - 1).bytes() > 0
        && scope.tools().history().lastExportEndsLine(task.batch().name())) {
      throw new DamagedInput(
          filesRead.get(filesRead.size() - 1).input().name(),
          "may be cut short: it does not end in a line end, as the last complete export did",
          "put the whole file in its place. If it is whole, add a line end",
          null);
    }
  }

  /**
   * A transaction keeps the kind of digest that it was prepared with, even if {@code complete} has
   * been changed since.
   */
  private boolean ignoresOrder() {
    BatchInput stored = scope.stored();
    List<BatchInput.Part> before = List.of();
    if (stored != null && task.stored() != null) {
      before = stored.of(task.stored()).parts();
    } else if (stored != null && stored.streams().isEmpty()) {
      before = stored.parts();
    }
    return before.isEmpty()
        ? task.isWhole() && !task.batch().isChanges()
        : before.stream().anyMatch(DeclaredRowWriter::ignoresOrder);
  }

  private RowEncoder startRows(
      String source, List<Column> fields, boolean isDeclared, boolean isNeededAgain) {
    try {
      endRows();
      // Once the batch is to be decoded again, all that follows is needed too.
      boolean isCopied = kept != null || isNeededAgain || rowCopies.size() > 0;
      hasUncopiedRows |= !isCopied;
      return new RowEncoder(
          isCopied ? rowCopies.addRows(keptName(source), fields, isDeclared) : null);
    } catch (IOException e) {
      throw TxnException.of(Fault.PASSING, "cannot keep the input", e);
    }
  }

  private void endRows() throws IOException {
    RunOfRows ended = openRows;
    openRows = null;
    if (ended != null) {
      addPart(ended.finish(storedName(ended.source())));
    }
  }

  /** A copy that lacks erased records stands for the input that was committed. */
  private void addPart(BatchInput.Part read) throws IOException {
    int index = parts.size();
    if (redactedParts.contains(index) && kept != null) {
      kept.markRedacted(index);
    }
    parts.add(
        redactedParts.contains(index)
            ? requireNonNull(task.request().expectedInput()).parts().get(index)
            : read);
  }

  private void readAgain(CollectedInput collected, BatchDecoder into) throws IOException {
    InputDigest digest = scope.newInputDigest();
    try (InputStream opened =
        copiesInput ? Files.newInputStream(collected.copy()) : collected.input().open()) {
      read(collected.input(), new Tee(opened, digest.feeding(), ProgressMeter.NONE), into);
    }
    if (!digest.finish("").digest().equals(collected.part().digest())) {
      throw new TxnException(
          ErrorCode.SOURCE_BUSY, collected.input().name() + " changed while it was read");
    }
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

  private String keptName(String name) {
    return pipeline.transform().origin() ? name : storedName(name);
  }

  /**
   * Masks the secrets in an input's name, such as a token in a URL, to keep them out of the state.
   * A value that the metadata holds anyway, such as a file's name, is not masked.
   */
  private String storedName(String name) {
    return secretsNotInMetadata.mask(name);
  }
}
