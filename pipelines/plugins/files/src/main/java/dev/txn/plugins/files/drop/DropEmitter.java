package dev.txn.plugins.files.drop;

import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Emitter;
import dev.txn.plugins.files.source.EmptyInput;
import dev.txn.plugins.files.source.ListedFile;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.files.source.UnpackSettings;
import java.io.IOException;
import java.util.List;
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

  private final Unpacker unpacker;

  protected DropEmitter(OnMissing onMissing, UnpackSettings settings, String format) {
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
    for (P file : files) {
      List<ByteInput> inputs =
          removed.contains(file.name())
              ? List.of(new EmptyInput(file.name()))
              : unpacker.inputsOf(open(file, attempt.txid(), collector));
      for (ByteInput input : inputs) {
        collector.collect(input);
      }
    }
  }
}
