package dev.txn.cli.init;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/**
 * Turns the paths that the user gave {@code txn init} into a glob.
 *
 * @param extension the extension that most of the files have, without the dot and without a
 *     rotation or compression suffix
 * @param name the name to give the pipeline
 * @param members the glob of the files to read in a zip; null for all of them
 * @param isLog whether the files are assumed to grow and rotate
 * @param otherKinds a file of each other kind of data in the folder
 */
record InputFiles(
    String glob,
    String extension,
    String name,
    @Nullable String members,
    boolean isLog,
    List<Path> otherKinds) {
  private static final int MAX_FILES_SCANNED = 10_000;
  private static final Set<String> DATA_EXTENSIONS =
      Set.of(
          "csv", "tsv", "jsonl", "ndjson", "json", "log", "logfmt", "parquet", "xlsx", "xlsm",
          "zip");
  private static final String PACKED = "(?:\\.gz|\\.zst|\\.bz2|\\.xz)?";
  private static final Pattern EXTENSION =
      Pattern.compile("(?i).*?(?:[._]([a-z][a-z0-9]*))?(?:[-.]\\d[-\\d]*)?" + PACKED);

  private static final Pattern GENERIC_FOLDER =
      Pattern.compile("(?i)in|inbox|incoming|data|raw|src|(input|file|drop|source|upload)s?");
  private static final Pattern SYSTEM_LOG =
      Pattern.compile("(syslog|messages|secure|maillog)([-.].*)?");

  static InputFiles of(List<String> typed, Path here) throws IOException {
    Path first = Path.of(typed.get(0)).normalize();
    Path parent = requireNonNullElse(first.getParent(), Path.of(""));
    if (typed.size() > 1) {
      // The shell has expanded a glob, and the pipeline needs one that tomorrow's files match too.
      List<Path> all = typed.stream().map(path -> Path.of(path).normalize()).toList();
      if (!all.stream()
          .allMatch(
              path ->
                  Objects.equals(path.getParent(), first.getParent())
                      && Files.isRegularFile(here.resolve(path)))) {
        throw new TxnException(
            ErrorCode.NO_SAMPLE,
            "these are not files of one folder",
            "name one folder, or put a glob in quotes");
      }
      return inFolder(parent, all.stream().map(Path::getFileName).toList(), here);
    } else if (Files.isDirectory(here.resolve(first))) {
      try (Stream<Path> all = Files.walk(here.resolve(first).toRealPath())) {
        Path root = here.resolve(first).toRealPath();
        return inFolder(
            first,
            all.filter(Files::isRegularFile)
                .map(root::relativize)
                .filter(InputFiles::isVisible)
                .limit(MAX_FILES_SCANNED)
                .toList(),
            here);
      } catch (UncheckedIOException e) {
        throw requireNonNull(e.getCause());
      }
    }
    String file = String.valueOf(first.getFileName());

    if (Files.exists(here.resolve(first))) {
      boolean isGrowing = file.matches(".*[._]log|syslog|messages|secure|maillog");
      return describe(
          escapeGlob(first) + (isGrowing ? "*" : ""),
          here.resolve(first),
          nameFrom(file.replaceFirst("\\..*", "")));
    } else if (!typed.get(0).matches(".*[*?\\[{].*")) {
      throw new TxnException(
          ErrorCode.NO_SAMPLE,
          first + " does not exist",
          "name a file, a folder, or a glob in quotes");
    }
    return describe(
        first.toString(),
        here.resolve(parent).resolve(file.replaceFirst("\\*+$", "")),
        nameOfFolder(parent, here));
  }

  private static InputFiles inFolder(Path folder, List<Path> files, Path here) {
    Map.Entry<String, List<Path>> most =
        commonestKind(files)
            .orElseThrow(
                () ->
                    new TxnException(
                        ErrorCode.NO_SAMPLE,
                        "there is no file in " + here.resolve(folder).normalize(),
                        "put a sample file there, from which txn can guess the columns"));
    List<String> names =
        most.getValue().stream().map(file -> String.valueOf(file.getFileName())).toList();
    String extension = most.getKey();
    String pattern;
    if (extension.equals("log") && names.stream().anyMatch(name -> name.contains("access"))) {
      // A web server's error log lies beside its access log, in another format.
      pattern = "*access*log*";
    } else if (!extension.isEmpty()
        && names.stream()
            .allMatch(name -> name.toLowerCase(Locale.ROOT).contains("." + extension))) {
      pattern = "*." + endingsOf(extension, most.getValue());
    } else {

      pattern = names.get(0).replaceFirst("(?s)[^A-Za-z].*", "");
      String prefix = pattern;
      pattern = (names.stream().allMatch(name -> name.startsWith(prefix)) ? prefix : "") + "*";
    }
    boolean isNested = most.getValue().stream().anyMatch(file -> file.getNameCount() > 1);
    PathMatcher isRead = FileSystems.getDefault().getPathMatcher("glob:" + pattern);
    List<Path> others =
        byKind(
                files.stream()
                    .filter(file -> !isRead.matches(isNested ? file.getFileName() : file))
                    .toList())
            .entrySet()
            .stream()
            .filter(
                kind -> DATA_EXTENSIONS.contains(kind.getKey()) && !kind.getKey().equals(extension))
            .map(kind -> folder.resolve(Collections.min(kind.getValue())))
            .toList();
    return describe(
            Path.of(escapeGlob(folder)).resolve(isNested ? "**/" + pattern : pattern).toString(),
            here.resolve(folder).resolve(most.getValue().get(0)),
            nameOfFolder(folder, here))
        .beside(others);
  }

  private InputFiles beside(List<Path> others) {
    return new InputFiles(glob, extension, name, members, isLog, others);
  }

  /** Describes the files of a glob by one of them, and a zip by the files in it. */
  private static InputFiles describe(String glob, Path example, String name) {
    String file = String.valueOf(example.getFileName());
    String extension = extensionOf(file);
    if (!extension.equals("zip")) {
      return new InputFiles(
          glob,
          extension,
          name,
          null,
          extension.equals("log")
              || extension.equals("logfmt")
              || SYSTEM_LOG.matcher(file).matches(),
          List.of());
    }
    List<Path> inside = membersOf(example);
    return commonestKind(inside)
        .map(
            most ->
                new InputFiles(
                    glob,
                    most.getKey(),
                    name,
                    most.getValue().size() == inside.size() || most.getKey().isEmpty()
                        ? null
                        : "**/*." + endingsOf(most.getKey(), most.getValue()),
                    false,
                    List.of()))
        .orElse(new InputFiles(glob, "", name, null, false, List.of()));
  }

  private static List<Path> membersOf(Path zip) {
    try (ZipFile file = new ZipFile(zip.toFile(), ISO_8859_1)) {
      return file.stream()
          .filter(entry -> !entry.isDirectory())
          .limit(MAX_FILES_SCANNED)
          .map(entry -> Path.of(entry.getName()))
          .filter(InputFiles::isVisible)
          .toList();
    } catch (IOException | IllegalArgumentException e) {
      // The sample meets the same failure, and reports it.
      return List.of();
    }
  }

  /**
   * Groups the files by extension, and returns the largest group, preferring data to other files.
   */
  private static Optional<Map.Entry<String, List<Path>>> commonestKind(List<Path> files) {
    return byKind(files).entrySet().stream()
        .max(
            Comparator.comparing(
                    (Map.Entry<String, List<Path>> each) -> DATA_EXTENSIONS.contains(each.getKey()))
                .thenComparingInt(each -> each.getValue().size()));
  }

  private static Map<String, List<Path>> byKind(List<Path> files) {
    return files.stream()
        .collect(
            Collectors.groupingBy(
                file -> extensionOf(String.valueOf(file.getFileName())),
                TreeMap::new,
                Collectors.toList()));
  }

  /** Returns a glob for the ends of these names, from the extension on. */
  private static String endingsOf(String extension, List<Path> files) {
    Set<String> endings =
        files.stream()
            .map(file -> String.valueOf(file.getFileName()))
            .map(
                name ->
                    name.substring(name.toLowerCase(Locale.ROOT).lastIndexOf("." + extension) + 1))
            .collect(Collectors.toCollection(TreeSet::new));
    // Rotated logs can have any suffix. For other files, a suffix such as .bak must not match.
    if (extension.equals("log")
        || !endings.stream().allMatch(ending -> ending.matches("(?i)[a-z0-9]+" + PACKED))) {
      return extension + "*";
    }
    return endings.size() == 1 ? endings.iterator().next() : "{" + String.join(",", endings) + "}";
  }

  private static boolean isVisible(Path file) {
    return !file.toString().matches("(?s)(.*/)?(\\.|~\\$|__MACOSX/).*");
  }

  /** Returns a glob that matches exactly this path. */
  private static String escapeGlob(Path path) {
    return path.toString().replaceAll("[\\[{*?]", "[$0]");
  }

  private static String extensionOf(String file) {
    Matcher match = EXTENSION.matcher(file);
    String found =
        match.matches() && match.group(1) != null ? match.group(1).toLowerCase(Locale.ROOT) : "";
    return found.equals("log")
            || (file.toLowerCase(Locale.ROOT).contains("." + found)
                && !("." + found).matches(PACKED))
        ? found
        : "";
  }

  /** A name such as "in" says nothing of the pipeline, so the working folder's is taken. */
  private static String nameOfFolder(Path folder, Path here) {
    String own = String.valueOf(here.resolve(folder).normalize().getFileName());
    Path working = here.toAbsolutePath().normalize().getFileName();
    return nameFrom(
        working != null && GENERIC_FOLDER.matcher(own).matches() ? working.toString() : own);
  }

  static String nameFrom(String text) {
    String name = text.replaceAll("[^A-Za-z0-9_]+", "-").replaceAll("^-|-$", "");
    return name.isEmpty() ? "pipeline" : name.substring(0, Math.min(name.length(), 60));
  }
}
