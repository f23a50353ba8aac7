package dev.txn.plugins.files.folder;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.drop.OnChange;
import dev.txn.plugins.files.drop.SourceReports;
import dev.txn.plugins.files.source.FileContent;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Remembers which transaction took each file, and notices a file that has changed since. */
final class SeenFiles {
  private static final String BASES = "bases";

  private final CoordinatorContext context;
  private final OnChange onChange;
  private final Predicate<String> losesRowsIfGone;
  private Path base = Path.of("");
  private List<Path> formerBases = List.of();

  /**
   * The stored entry of a file that is planned or read.
   *
   * @param readAs the file's name when it was planned
   * @param folderInode the inode of the file's folder at that time
   * @param defect why the transaction left the file out as damaged; null if it did not
   * @param earlier what an earlier transaction read under this name, which counts again if this
   *     file is left out
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Seen(
      long txid,
      String readAs,
      FileStatus status,
      @Nullable Long folderInode,
      @Nullable String defect,
      @Nullable Seen earlier) {
    Seen withStatus(FileStatus other) {
      return new Seen(txid, readAs, other, folderInode, defect, earlier);
    }

    /** The entry of the last file that was read whole under this name; null if there is none. */
    @Nullable Seen lastRead() {
      return defect == null ? new Seen(txid, readAs, status, folderInode, null, null) : earlier;
    }

    /**
     * False if the file's folder is missing, or if a different, empty folder is in its place, as an
     * unmounted mount point is.
     */
    boolean isMounted(Path folder) throws IOException {
      if (!Files.isDirectory(folder)) {
        return false;
      }
      try (Stream<Path> entries = Files.list(folder)) {
        return folderInode == null
            || folderInode.equals(inodeOf(folder))
            || entries.findAny().isPresent();
      }
    }
  }

  /** Every base folder that the glob has ever had. */
  public record Bases(List<String> names) {}

  /**
   * {@code losesRowsIfGone} tells by a file's name whether {@code on_missing} takes its rows out
   * once it is gone.
   */
  SeenFiles(CoordinatorContext context, OnChange onChange, Predicate<String> losesRowsIfGone) {
    this.losesRowsIfGone = losesRowsIfGone;
    this.context = context;
    this.onChange = onChange;
  }

  void setBaseFolder(Path today) {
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
   * Whether the file is known and its status is unchanged. This costs only a read of the store. If
   * the file was left out as damaged, it is reported again.
   */
  boolean isUntouched(FoundFile file) {
    Optional<Seen> same = find(file.name()).filter(seen -> seen.status().equals(file.status()));
    same.map(Seen::defect)
        .ifPresent(defect -> SourceReports.reportDamaged(context, file.name(), defect));
    return same.isPresent();
  }

  /**
   * Whether the file is to be read. Applies {@code on_change} if a known name has different
   * content.
   */
  boolean isNew(FoundFile file) throws IOException {
    Optional<Seen> known = find(file.name()).map(Seen::lastRead);
    if (known.isEmpty()) {
      known = findUnderFormerBase(file);
    }
    CoordinatorContext.Comparison comparison =
        known.isEmpty()
            ? CoordinatorContext.Comparison.NEVER_READ
            : compareWithRead(known.get().txid(), known.get().readAs(), file.path());
    if (comparison == CoordinatorContext.Comparison.SAME) {
      put(file.name(), known.orElseThrow().withStatus(file.status()));
      return false;
    }
    return (comparison == CoordinatorContext.Comparison.NEVER_READ
            || onChange.handleChangedFile(
                file.name(), file.status().bytes(), known.orElseThrow().txid(), context))
        && file.status().bytes() > 0;
  }

  void add(FoundFile file, long txid) throws IOException {
    put(
        file.name(),
        new Seen(
            txid,
            file.name(),
            file.status(),
            inodeOf(requireNonNull(file.path().getParent())),
            null,
            find(file.name()).map(Seen::lastRead).orElse(null)));
  }

  /**
   * Remembers a file that was about to be removed and is being put back. It may have changed, so
   * its status is stored as unknown.
   */
  void addPutBack(String name, long txid, String readAs, Path folder) throws IOException {
    put(name, new Seen(txid, readAs, FileStatus.UNKNOWN, inodeOf(folder), null, null));
  }

  /**
   * Records and reports a damaged file. The file counts as never read, and is tried again once it
   * changes.
   */
  void leaveOut(DamagedInput damage) {
    Seen planned = find(damage.input()).orElseThrow();
    put(
        damage.input(),
        new Seen(
            planned.txid(),
            planned.readAs(),
            planned.status(),
            null,
            damage.defect(),
            planned.earlier()));
    SourceReports.reportDamaged(context, damage.input(), damage.defect());
  }

  /** Forgets the name, unless it belongs to another transaction by now. */
  void forget(String name, long txid) {
    if (findRead(name, txid).isPresent()) {
      context.store().delete(key(name));
    }
  }

  /**
   * Forgets that a file was read under a former name, if the rows of that name are about to be
   * taken out. The file is then new.
   */
  boolean forgetIfMoved(String name, Seen seen) {
    boolean isMoved =
        !name.equals(seen.readAs())
            && losesRowsIfGone.test(seen.readAs())
            && findRead(seen.readAs(), seen.txid()).isPresent()
            && Files.notExists(context.pipelineFolder().resolve(seen.readAs()));
    if (isMoved) {
      context.store().delete(key(name));
    }
    return isMoved;
  }

  boolean isKnown(String name) {
    return find(name).isPresent();
  }

  Optional<Seen> findRead(String name, long txid) {
    return findRead(name).filter(seen -> seen.txid() == txid);
  }

  /** All files that were read, by name, in the order of their transactions. */
  List<Map.Entry<String, Seen>> allRead() {
    return context.store().keys(key("")).stream()
        .map(key -> key.substring(key("").length()))
        .flatMap(name -> findRead(name).map(seen -> Map.entry(name, seen)).stream())
        .sorted(Comparator.comparingLong(entry -> entry.getValue().txid()))
        .toList();
  }

  void put(String name, Seen seen) {
    context.store().put(key(name), seen);
  }

  CoordinatorContext.Comparison compareWithRead(long txid, String readAs, Path file)
      throws IOException {
    try {
      return context.compareWithRead(txid, new FileInput(readAs, file));
    } catch (FileContent.Damaged e) {
      return CoordinatorContext.Comparison.DIFFERENT;
    }
  }

  private Optional<Seen> find(String name) {
    return context.store().get(key(name), Seen.class);
  }

  private Optional<Seen> findRead(String name) {
    return find(name).filter(seen -> seen.defect() == null);
  }

  private static @Nullable Long inodeOf(Path folder) throws IOException {
    try {
      return (Long) Files.getAttribute(folder, "unix:ino");
    } catch (NoSuchFileException e) {
      return null;
    }
  }

  // A folder that was moved, or whose path is now spelt another way, must not be loaded twice.
  private Optional<Seen> findUnderFormerBase(FoundFile file) throws IOException {
    for (Path former : formerBases) {
      Path name = former.resolve(base.relativize(Path.of(file.name())));
      Path then = context.pipelineFolder().resolve(name);
      Optional<Seen> seen = findRead(name.toString());
      if (seen.isPresent()
          && (Files.exists(then)
              ? Files.isSameFile(then, file.path())
              : !losesRowsIfGone.test(name.toString()))
          && (seen.get().status().inode() == file.status().inode()
              || compareWithRead(seen.get().txid(), seen.get().readAs(), file.path())
                  == CoordinatorContext.Comparison.SAME)) {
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
