package dev.txn.plugins.files.source;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.CoordinatorContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Remembers which transaction took each file, and notices a file that has changed since. */
final class SeenFiles {
  private static final String BASES = "bases";

  private final CoordinatorContext context;
  private final Path base;
  private final List<Path> formerBases;

  /** A file that is planned or read. {@code readAs} is the name that it had then. */
  public record Seen(long txid, String readAs, FileStatus status) {}

  /** Every folder that the glob has started in. */
  public record Bases(List<String> names) {}

  SeenFiles(CoordinatorContext context, Path base) {
    this.context = context;
    this.base = base;
    List<String> names =
        new ArrayList<>(
            context.store().get(BASES, Bases.class).map(Bases::names).orElse(List.of()));
    this.formerBases = names.stream().map(Path::of).filter(former -> !former.equals(base)).toList();
    if (!names.contains(base.toString())) {
      names.add(base.toString());
      context.store().put(BASES, new Bases(names));
    }
  }

  /**
   * Whether the file is known, and looks as it did. This costs no more than a look at the store.
   */
  boolean isUntouched(FoundFile file) {
    return find(file.name()).filter(seen -> seen.status().equals(file.status())).isPresent();
  }

  /**
   * Whether no transaction has read this file. A known name with other content is reported instead.
   */
  boolean isNew(FoundFile file) throws IOException {
    Optional<Seen> known = find(file.name());
    if (known.isEmpty()) {
      return file.status().bytes() > 0 && !wasReadBeforeMoving(file);
    }
    CoordinatorContext.Comparison comparison = compare(known.get(), file);
    if (comparison == CoordinatorContext.Comparison.DIFFERENT) {
      context.reportDifference(
          file.name()
              + " has changed since transaction "
              + known.get().txid()
              + " read it, and is not read again",
          "to load it as a new file, rename it; otherwise put back what it held, or move it away");
    }
    return comparison == CoordinatorContext.Comparison.NEVER_READ;
  }

  void add(FoundFile file, long txid) {
    context.store().put(key(file.name()), new Seen(txid, file.name(), file.status()));
  }

  // A folder that was moved, or whose path is now spelt another way, must not be loaded twice.
  private boolean wasReadBeforeMoving(FoundFile file) throws IOException {
    for (Path former : formerBases) {
      Optional<Seen> seen = find(former.resolve(base.relativize(Path.of(file.name()))).toString());
      if (seen.isPresent() && compare(seen.get(), file) == CoordinatorContext.Comparison.SAME) {
        return true;
      }
    }
    return false;
  }

  private CoordinatorContext.Comparison compare(Seen seen, FoundFile file) throws IOException {
    CoordinatorContext.Comparison comparison;
    try {
      comparison = context.compareWithRead(seen.txid(), new FileInput(seen.readAs(), file.path()));
    } catch (TxnException e) {
      if (e.fault() != Fault.SOURCE_CHANGED) {
        throw e;
      }
      return CoordinatorContext.Comparison.DIFFERENT;
    }
    if (comparison == CoordinatorContext.Comparison.SAME) {
      context.store().put(key(file.name()), new Seen(seen.txid(), seen.readAs(), file.status()));
    }
    return comparison;
  }

  private Optional<Seen> find(String name) {
    return context.store().get(key(name), Seen.class);
  }

  private static String key(String name) {
    return "file/" + name;
  }
}
