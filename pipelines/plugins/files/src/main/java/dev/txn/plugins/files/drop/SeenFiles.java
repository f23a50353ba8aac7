package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.Content;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Remembers which transaction took each file, and notices a file that has changed since. */
final class SeenFiles {
  private static final String BASES = "bases";

  private final CoordinatorContext context;
  private final FilesCoordinatorFactory.OnChange onChange;
  private Path base = Path.of("");
  private List<Path> formerBases = List.of();

  /** A file that is planned or read. {@code readAs} is the name that it had then. */
  public record Seen(long txid, String readAs, FileStatus status) {}

  /** Every folder that the glob has started in. */
  public record Bases(List<String> names) {}

  SeenFiles(CoordinatorContext context, FilesCoordinatorFactory.OnChange onChange) {
    this.context = context;
    this.onChange = onChange;
  }

  void lookIn(Path today) {
    base = today;
    List<String> names =
        new ArrayList<>(
            context.store().get(BASES, Bases.class).map(Bases::names).orElse(List.of()));
    formerBases = names.stream().map(Path::of).filter(former -> !former.equals(base)).toList();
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
   * Whether the file is to be read. Other content under a known name is dealt with by {@code
   * on_change}.
   */
  boolean isNew(FoundFile file) throws IOException {
    Optional<Seen> known = find(file.name());
    if (known.isEmpty()) {
      known = knownBeforeMoving(file);
    }
    CoordinatorContext.Comparison comparison =
        known.isEmpty()
            ? CoordinatorContext.Comparison.NEVER_READ
            : compare(known.get(), file.path());
    if (comparison == CoordinatorContext.Comparison.SAME) {
      context
          .store()
          .put(
              key(file.name()),
              new Seen(known.orElseThrow().txid(), known.orElseThrow().readAs(), file.status()));
      return false;
    }
    return (comparison == CoordinatorContext.Comparison.NEVER_READ
            || onChange.readsAnew(
                file.name(), file.status().bytes(), known.orElseThrow().txid(), context))
        && file.status().bytes() > 0;
  }

  void add(FoundFile file, long txid) {
    context.store().put(key(file.name()), new Seen(txid, file.name(), file.status()));
  }

  void forget(String name) {
    context.store().delete(key(name));
  }

  Optional<Seen> find(String name) {
    return context.store().get(key(name), Seen.class);
  }

  CoordinatorContext.Comparison compare(Seen seen, Path file) throws IOException {
    try {
      return context.compareWithRead(seen.txid(), new FileInput(seen.readAs(), file));
    } catch (Content.Damaged e) {
      return CoordinatorContext.Comparison.DIFFERENT;
    }
  }

  // A folder that was moved, or whose path is now spelt another way, must not be loaded twice.
  private Optional<Seen> knownBeforeMoving(FoundFile file) throws IOException {
    for (Path former : formerBases) {
      Path name = former.resolve(base.relativize(Path.of(file.name())));
      Path then = context.pipelineFolder().resolve(name);
      Optional<Seen> seen = find(name.toString());
      if (seen.isPresent()
          && (!Files.exists(then) || Files.isSameFile(then, file.path()))
          && (seen.get().status().inode() == file.status().inode()
              || compare(seen.get(), file.path()) == CoordinatorContext.Comparison.SAME)) {
        context.warn(
            "files in "
                + base
                + " that were read while they were in "
                + former
                + " are not read again");
        return seen;
      }
    }
    return Optional.empty();
  }

  private static String key(String name) {
    return "file/" + name;
  }
}
