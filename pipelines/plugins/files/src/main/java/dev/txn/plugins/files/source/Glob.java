package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.settings.Schemes;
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
import java.util.Set;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * A path with wildcards: {@code *}, {@code ?}, {@code [a-z]}, <code>{a,b}</code>, and {@code **}
 * for any depth.
 */
public final class Glob {
  private static final String ANY_DEPTH = "**";
  private static final List<String> HIDDEN_PREFIXES = List.of(".", "~$");
  private static final List<String> UNFINISHED_SUFFIXES = List.of(".part", ".tmp");

  private final String text;
  private final Path base;
  private final List<Segment> segments = new ArrayList<>();

  private record Segment(String text, PathMatcher matcher) {
    /**
     * Hidden and unfinished files, and the lock files of Excel, match only a pattern that spells
     * their beginning or ending out.
     */
    boolean matches(Path name) {
      String plain = name.toString();
      return plain.equals(text)
          || (matcher.matches(name)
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

  /** The part before the first wildcard, as it was written. */
  public Path base() {
    return base;
  }

  /**
   * Whether the glob matches a name, which is relative to {@link #base} and has slashes between its
   * parts.
   */
  public boolean matches(String name) {
    return name.indexOf(0) < 0
        && matches(Stream.of(name.split("/", -1)).map(Path::of).toList(), segments);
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
    return new Segment(text, FileSystems.getDefault().getPathMatcher("glob:" + text));
  }
}
