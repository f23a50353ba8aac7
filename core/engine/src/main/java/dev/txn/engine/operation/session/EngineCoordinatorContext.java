package dev.txn.engine.operation.session;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.Framing;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.Store;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.model.Status;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.local.InputDigest;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.rows.ExtraFieldHandler;
import dev.txn.engine.runtime.RunContext;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Implements the {@link CoordinatorContext} that the engine gives a coordinator. Each distinct
 * warning is passed on only once, so that {@code --follow} does not repeat it.
 */
public final class EngineCoordinatorContext implements CoordinatorContext {
  private final Pipeline pipeline;
  private final TransactionLog log;
  private final CommandContext commandContext;
  private final RunContext runContext;
  private final List<Column> columns;
  private final Set<String> reportedMessages = ConcurrentHashMap.newKeySet();
  private final SortedSet<Long> toReplace = new TreeSet<>();
  private long differences;
  private Optional<RunFailure> firstDifference = Optional.empty();
  private boolean pausesEnabled = true;
  // Caches the input digests of one transaction. Files are compared in name order, which is also
  // the order of transactions, and one transaction may have a thousand files.
  private long indexedTxid;
  private Map<String, String> digestsByName = Map.of();

  EngineCoordinatorContext(
      Pipeline pipeline, TransactionLog log, CommandContext context, List<Column> columns) {
    this.commandContext = context;
    this.columns = columns;
    this.pipeline = pipeline;
    this.log = log;
    this.runContext = context.runContextFor(pipeline);
  }

  /**
   * Makes {@link #pause} return at once. Measuring the backlog need not wait for the source to
   * settle.
   */
  void skipPauses() {
    pausesEnabled = false;
  }

  public long differences() {
    return differences;
  }

  /**
   * Returns the first difference found since the last call, even if it has been reported before.
   */
  public Optional<RunFailure> takeFirstDifference() {
    Optional<RunFailure> taken = firstDifference;
    firstDifference = Optional.empty();
    return taken;
  }

  /** Returns the transactions that the coordinator has asked to replace since the last call. */
  public SortedSet<Long> takeReplacements() {
    SortedSet<Long> taken = new TreeSet<>(toReplace);
    toReplace.clear();
    indexedTxid = 0;
    return taken;
  }

  @Override
  public void requestReplacement(long txid) {
    toReplace.add(txid);
  }

  @Override
  public String pipelineName() {
    return pipeline.name();
  }

  @Override
  public Path pipelineFolder() {
    return pipeline.folder();
  }

  @Override
  public Path pipelineFile() {
    return pipeline.absoluteFile();
  }

  @Override
  public void warn(String message) {
    if (reportedMessages.add(message)) {
      runContext.warn(message);
    }
  }

  @Override
  public Map<String, String> environment() {
    return commandContext.environment();
  }

  @Override
  public ClassLoader pluginLoader() {
    return commandContext.plugins().loader();
  }

  @Override
  public Store store() {
    return log.store();
  }

  @Override
  public void saveStore(long txid) {
    log.saveStore(txid);
  }

  @Override
  public Instant now() {
    return runContext.ticker().now();
  }

  @Override
  public boolean pause(Duration duration) {
    return !pausesEnabled || runContext.pause(duration);
  }

  @Override
  public Comparison compareWithRead(long txid, ByteInput input) throws IOException {
    if (txid != indexedTxid) {
      Prepared prepared = log.get(txid).prepared();
      digestsByName = new HashMap<>();
      if (prepared != null) {
        prepared.input().parts().forEach(part -> digestsByName.put(part.name(), part.digest()));
      }
      indexedTxid = txid;
    }
    if (digestsByName.isEmpty()) {
      return Comparison.NEVER_READ;
    }
    // State format 1 stored input names with their secrets masked.
    String read =
        digestsByName.getOrDefault(
            input.name(), digestsByName.get(pipeline.secrets().mask(input.name())));
    return InputDigest.of(input).digest().equals(read) ? Comparison.SAME : Comparison.DIFFERENT;
  }

  @Override
  public boolean isCommitted(long txid) {
    return log.get(txid).status() == Status.COMMITTED;
  }

  @Override
  public Optional<Framing> framing(String name, InputStream input) throws IOException {
    Format format = pipeline.source().format();
    if (format == null) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "the input of this emitter cannot be cut into batches",
          "read whole files with the coordinator \"files\"");
    }
    ChunkWriter nowhere =
        new ChunkWriter(
            columns,
            columns,
            ExtraFieldHandler.IGNORED,
            new BitSet(),
            (int) pipeline.policy().maxRecord().bytes(),
            chunk -> {},
            (source, line, reason, raw) -> {},
            pipeline.secrets());
    nowhere.startSource(name, 0);
    return format.framing(input, nowhere);
  }

  @Override
  public void reportDifference(String message, String hint) {
    RunFailure masked =
        new RunFailure(
            now(), pipeline.secrets().mask(message), pipeline.secrets().mask(hint), null);
    firstDifference = firstDifference.or(() -> Optional.of(masked));
    if (reportedMessages.add(message)) {
      differences++;
      runContext.listener().warning(masked.message(), masked.hint());
    }
  }
}
