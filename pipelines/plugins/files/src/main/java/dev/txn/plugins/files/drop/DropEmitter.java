package dev.txn.plugins.files.drop;

import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.DamagedInput;
import dev.txn.api.source.Emitter;
import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.files.source.EmptyInput;
import dev.txn.plugins.files.source.FileStreamSettings;
import dev.txn.plugins.files.source.ListedFile;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.files.source.UnpackSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads the planned files of a folder or a bucket, whole and in their current form. No output has
 * any rows of a transaction until it is prepared, so a file that was corrected after a failure is
 * simply read in its new form.
 *
 * @param <P> a file in the metadata
 * @param <M> the metadata
 */
public abstract class DropEmitter<P extends ListedFile, M> implements Emitter<M> {
  private final OnMissing onMissing;
  private final FileStreamSettings streams;

  private final Unpacker unpacker;

  /** Hands one planned file to a collector. */
  protected interface FileReader<P> {
    void read(P file, Collector collector) throws IOException;
  }

  protected <S extends UnpackSettings & FileStreamSettings> DropEmitter(
      OnMissing onMissing, S settings, String format) {
    this.streams = settings;
    this.unpacker = new Unpacker(settings, format.equals("xlsx"));
    this.onMissing = onMissing;
  }

  protected abstract List<P> filesOf(M planned);

  /** Those of the names whose files were really removed, and are not just out of reach. */
  protected abstract Set<String> findRemoved(List<String> names) throws IOException;

  /** The stored bytes of a planned file. A replay may find them in {@code move_to}. */
  protected abstract StoredInput open(P file, long txid, Collector collector) throws IOException;

  @Override
  public void emitBatch(Attempt attempt, M planned, Collector collector) throws IOException {
    List<P> files = filesOf(planned);
    Set<String> removed =
        onMissing == OnMissing.REMOVE
            ? findRemoved(files.stream().map(ListedFile::name).toList())
            : Set.of();
    readByStream(
        files,
        collector,
        (file, target) -> {
          List<ByteInput> inputs =
              removed.contains(file.name())
                  ? List.of(new EmptyInput(file.name()))
                  : unpacker.inputsOf(open(file, attempt.txid(), target));
          for (ByteInput input : inputs) {
            target.collect(input);
          }
        });
  }

  /**
   * Reads the files in order, and those of each named stream in one call of {@link
   * Collector#stream}.
   */
  protected final void readByStream(List<P> files, Collector collector, FileReader<P> reader)
      throws IOException {
    Map<String, List<P>> byStream = new LinkedHashMap<>();
    for (P file : files) {
      String stream = file.stream();
      if (stream == null) {
        reader.read(file, collector);
      } else if (streams.leavesOut(stream)
          && !collector.isReplay()
          && !collector.acceptsChanged()) {
        // Only the coordinator can take the file out of the plan, and forget that it was read.
        throw new DamagedInput(
            file.name(),
            "belongs to a stream that was left out after this transaction was planned",
            "change \"streams\" back until the transaction is finished",
            null);
      } else {
        byStream.computeIfAbsent(stream, name -> new ArrayList<>()).add(file);
      }
    }
    for (Map.Entry<String, List<P>> stream : byStream.entrySet()) {
      collector.stream(
          StreamBatch.of(stream.getKey()),
          target -> {
            for (P file : stream.getValue()) {
              reader.read(file, target);
            }
          });
    }
  }
}
