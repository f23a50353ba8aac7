package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.settings.Schemes;
import dev.txn.api.settings.StreamPlaceholder;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A path with wildcards: {@code *}, {@code ?}, {@code [a-z]}, <code>{a,b}</code>, and {@code **}
 * for any depth. One <code>{stream}</code> matches as {@code *} does, and names the stream of the
 * file.
 */
public final class Glob {
  private static final String ANY_DEPTH = "**";
  private static final List<String> HIDDEN_PREFIXES = List.of(".", "~$");
  private static final List<String> UNFINISHED_SUFFIXES = List.of(".part", ".tmp");

  private final String text;
  private final Path base;
  private final List<Segment> segments = new ArrayList<>();

  private record Segment(String text, PathMatcher matcher, @Nullable StreamInName stream) {
    /**
     * Hidden and unfinished files, and the lock files of Excel, match only a pattern that spells
     * their beginning or ending out.
     */
    boolean matches(Path name) {
      String plain = name.toString();
      return (stream == null && plain.equals(text))
          || (matcher.matches(name)
              && (stream == null || stream.find(plain).isPresent())
              && HIDDEN_PREFIXES.stream()
                  .noneMatch(prefix -> plain.startsWith(prefix) && !text.startsWith(prefix))
              && UNFINISHED_SUFFIXES.stream()
                  .noneMatch(ending -> plain.endsWith(ending) && !text.endsWith(ending)));
    }
  }

  private Glob(String text) {
    this.text = text;
    Path whole = Path.of(text).normalize();
    Path fixed = Path.of(whole.isAbsolute() ? "/" : "");
    for (Path part : whole) {
      String name = part.toString();
      if (segments.isEmpty() && name.chars().noneMatch(c -> "*?[{".indexOf(c) >= 0)) {
        fixed = fixed.resolve(name);
      } else if (name.startsWith(ANY_DEPTH) && !name.equals(ANY_DEPTH)) {
        segments.addAll(List.of(segment(ANY_DEPTH), segment(name.substring(1))));
      } else {
        segments.add(segment(name));
      }
    }
    if (!segments.isEmpty() && segments.get(segments.size() - 1).text().equals(ANY_DEPTH)) {
      segments.add(segment("*"));
    }
    this.base = fixed;
  }

  public static Glob parse(String text) {
    Schemes.requireLocal(text);
    if (text.startsWith("~/")) {
      throw new IllegalArgumentException(
          "a path without ~, which only a shell expands; write ${HOME}");
    }
    if (text.indexOf(StreamPlaceholder.TEXT) != text.lastIndexOf(StreamPlaceholder.TEXT)) {
      throw new IllegalArgumentException("a path that has {stream} once; write * for the others");
    }
    try {
      if (!text.isBlank()) {
        return new Glob(text);
      }
    } catch (PatternSyntaxException | InvalidPathException e) {
      throw new IllegalArgumentException(
          "a path in which each [ and { is closed, such as in/*.csv", e);
    }
    throw new IllegalArgumentException("a path such as in/*.csv");
  }

  boolean hasWildcards() {
    return !segments.isEmpty();
  }

  /** Whether the glob has <code>{stream}</code>. */
  public boolean namesStreams() {
    return StreamPlaceholder.isIn(text);
  }

  /**
   * The stream of a name that is relative to {@link #base}; empty if the glob does not match it, or
   * names no streams.
   */
  public Optional<String> streamOf(String name) {
    if (!namesStreams() || !matches(name)) {
      return Optional.empty();
    }
    List<Path> parts = partsOf(name);
    int at =
        IntStream.range(0, segments.size())
            .filter(i -> segments.get(i).stream() != null)
            .findFirst()
            .orElseThrow();
    return IntStream.range(0, parts.size())
        .filter(
            i ->
                matchesFolders(parts.subList(0, i), segments.subList(0, at))
                    && matches(
                        parts.subList(i, parts.size()), segments.subList(at, segments.size())))
        .boxed()
        .findFirst()
        .flatMap(i -> requireNonNull(segments.get(at).stream()).find(parts.get(i).toString()));
  }

  /** The part before the first wildcard, as it was written. */
  public Path base() {
    return base;
  }

  /**
   * Whether the glob matches a name, which is relative to {@link #base} and has slashes between its
   * parts.
   */
  public boolean matches(String name) {
    return name.indexOf(0) < 0 && matches(partsOf(name), segments);
  }

  /** Whether the glob matches a relative name, its base included. */
  public boolean matchesWhole(String name) {
    String folder = base.toString().isEmpty() ? "" : base + "/";
    return (!hasWildcards() && name.equals(base.toString()))
        || (name.startsWith(folder) && matchesBelowBase(name.substring(folder.length())));
  }

  /** Whether wildcards skip a file or folder of this name because of its beginning. */
  public static boolean isHidden(String name) {
    return HIDDEN_PREFIXES.stream().anyMatch(name::startsWith);
  }

  /** As {@link #matches}, but a plain folder matches all that is in it, as in {@link #find}. */
  boolean matchesBelowBase(String name) {
    return hasWildcards() ? matches(name) : parse("*").matches(name);
  }

  private static List<Path> partsOf(String name) {
    return Stream.of(name.split("/", -1)).map(Path::of).toList();
  }

  /** Whether the first segments of a glob match these folders. A last {@code **} may match none. */
  private static boolean matchesFolders(List<Path> folders, List<Segment> pattern) {
    return matches(
        Stream.concat(folders.stream(), Stream.of(Path.of("file"))).toList(),
        Stream.concat(pattern.stream(), Stream.of(segment("*"))).toList());
  }

  private static boolean matches(List<Path> parts, List<Segment> pattern) {
    if (parts.isEmpty() || pattern.isEmpty()) {
      return parts.isEmpty() && pattern.isEmpty();
    }
    boolean isAnyDepth = pattern.get(0).text().equals(ANY_DEPTH);
    List<Segment> rest = pattern.subList(1, pattern.size());
    return (isAnyDepth && matches(parts, rest))
        || (pattern.get(0).matches(parts.get(0))
            && matches(parts.subList(1, parts.size()), isAnyDepth ? pattern : rest));
  }

  /**
   * Finds the matches below {@code start}, which is {@link #base} resolved. A folder without
   * wildcards matches all that is in it.
   */
  Set<Path> find(Path start) throws IOException {
    Set<Path> found = new HashSet<>();
    if (Files.isDirectory(start)) {
      walk(start, segments.isEmpty() ? List.of(segment("*")) : segments, found);
    } else if (segments.isEmpty()) {
      found.add(start);
    }
    return found;
  }

  @Override
  public String toString() {
    return text;
  }

  private static void walk(Path folder, List<Segment> pattern, Set<Path> found) throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        visit(entry, pattern, found);
      }
    } catch (DirectoryIteratorException e) {
      throw requireNonNull(e.getCause());
    } catch (NoSuchFileException e) {
      // The folder was removed during the scan, so it holds nothing.
    }
  }

  private static void visit(Path entry, List<Segment> pattern, Set<Path> found) throws IOException {
    Segment first = pattern.get(0);
    List<Segment> rest = pattern.subList(1, pattern.size());
    boolean matches = first.matches(entry.getFileName());
    if (first.text().equals(ANY_DEPTH)) {
      visit(entry, rest, found);
      // Do not descend into a symbolic link, which could form a cycle, or into a state folder,
      // whose files are never input.
      if (matches
          && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)
          && !Files.exists(entry.resolve("txn-state"))) {
        walk(entry, pattern, found);
      }
    } else if (matches && rest.isEmpty()) {
      found.add(entry);
    } else if (matches && Files.isDirectory(entry)) {
      walk(entry, rest, found);
    }
  }

  private static Segment segment(String text) {
    return new Segment(
        text,
        FileSystems.getDefault().getPathMatcher("glob:" + StreamPlaceholder.fill(text, "*")),
        StreamPlaceholder.isIn(text) ? StreamInName.of(text) : null);
  }
}
