package dev.txn.plugins.files.drop;

import dev.txn.api.source.ByteInput;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.source.EmptyInput;
import dev.txn.plugins.files.source.StoredInput;
import dev.txn.plugins.files.source.UnpackSettings;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers which transaction took each file, in the coordinator's store.
 *
 * @param prefix what comes before a file's name in its key
 */
public record SeenFiles<F, E extends Record & SeenEntry<F, E>>(
    CoordinatorContext context, UnpackSettings settings, String prefix, Class<E> entryType) {
  public Optional<E> find(String name) {
    return context.store().get(prefix + name, entryType);
  }

  /** The file's entry, unless the file was left out as damaged. */
  public Optional<E> findRead(String name) {
    return find(name).filter(entry -> entry.defect() == null);
  }

  public Optional<E> findRead(String name, long txid) {
    return findRead(name).filter(entry -> entry.txid() == txid);
  }

  /** All files that were read, by name, in the order of their transactions. */
  List<Map.Entry<String, E>> allRead() {
    return context.store().keys(prefix).stream()
        .map(key -> key.substring(prefix.length()))
        .flatMap(name -> findRead(name).map(entry -> Map.entry(name, entry)).stream())
        .sorted(Comparator.comparingLong(each -> each.getValue().txid()))
        .toList();
  }

  public void put(String name, E entry) {
    context.store().put(prefix + name, entry);
  }

  /** Forgets the name, unless it belongs to another transaction by now. */
  public void forget(String name, long txid) {
    if (findRead(name, txid).isPresent()) {
      context.store().delete(prefix + name);
    }
  }

  /** Whether a file's stored bytes hold the content that {@code txid} read under the same name. */
  public boolean isSameAsRead(long txid, StoredInput stored) throws IOException {
    return compareWithRead(txid, stored) == CoordinatorContext.Comparison.SAME;
  }

  CoordinatorContext.Comparison compareWithRead(long txid, StoredInput stored) throws IOException {
    if (context.compareWithRead(txid, new EmptyInput(stored.name()))
        == CoordinatorContext.Comparison.NEVER_READ) {
      return CoordinatorContext.Comparison.NEVER_READ;
    }
    try {
      return isSame(txid, stored)
          ? CoordinatorContext.Comparison.SAME
          : CoordinatorContext.Comparison.DIFFERENT;
    } catch (DamagedInput e) {
      return CoordinatorContext.Comparison.DIFFERENT;
    }
  }

  private boolean isSame(long txid, StoredInput stored) throws IOException {
    List<ByteInput> inputs = new Unpacker(settings, true).inputsOf(stored);
    for (ByteInput input : inputs) {
      if (context.compareWithRead(txid, input) != CoordinatorContext.Comparison.SAME) {
        return false;
      }
    }
    // A zip has also changed if it has lost a member.
    boolean isZip = !inputs.get(0).name().equals(stored.name());
    return !isZip || inputs.size() == context.countInputsRead(txid, stored.name() + "/");
  }
}
