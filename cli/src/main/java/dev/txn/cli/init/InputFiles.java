package dev.txn.cli.init;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Turns the paths that the user gave {@code txn init} into a glob.
 *
 * @param extension the extension that most of the files have, without the dot and without a
 *     rotation or compression suffix
 * @param name the name to give the pipeline
 */
record InputFiles(String glob, String extension, String name) {
  private static final int MAX_FILES_SCANNED = 10_000;
  private static final Set<String> DATA_EXTENSIONS =
      Set.of("csv", "tsv", "jsonl", "ndjson", "json", "log", "parquet");
  private static final Pattern EXTENSION =
      Pattern.compile("(?i).*?(?:[._]([a-z][a-z0-9]*))?(?:[-.]\\d[-\\d]*)?(?:\\.gz|\\.zst)?");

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
                .filter(file -> !file.toString().matches("(?s)(.*/)?\\..*"))
                .limit(MAX_FILES_SCANNED)
                .toList(),
            here);
      } catch (UncheckedIOException e) {
        throw requireNonNull(e.getCause());
      }
    }
    String file = String.valueOf(first.getFileName());
    String extension = extensionOf(file.replaceFirst("\\*+$", ""));
    if (Files.exists(here.resolve(first))) {
      return new InputFiles(
          escapeGlob(first) + (file.matches(".*[._]log") ? "*" : ""),
          extension,
          nameFrom(file.replaceFirst("\\..*", "")));
    } else if (!typed.get(0).matches(".*[*?\\[{].*")) {
      throw new TxnException(
          ErrorCode.NO_SAMPLE,
          first + " does not exist",
          "name a file, a folder, or a glob in quotes");
    }
    return new InputFiles(
        first.toString(),
        extension,
        nameFrom(String.valueOf(here.resolve(parent).normalize().getFileName())));
  }

  private static InputFiles inFolder(Path folder, List<Path> files, Path here) {
    Map<String, List<Path>> byExtension =
        files.stream()
            .collect(
                Collectors.groupingBy(
                    file -> extensionOf(String.valueOf(file.getFileName())),
                    TreeMap::new,
                    Collectors.toList()));
    Map.Entry<String, List<Path>> most =
        byExtension.entrySet().stream()
            .max(
                Comparator.comparing(
                        (Map.Entry<String, List<Path>> each) ->
                            DATA_EXTENSIONS.contains(each.getKey()))
                    .thenComparingInt(each -> each.getValue().size()))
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
      // Rotated logs can have any suffix. For other files, a suffix such as .bak must not match.
      Set<String> endings =
          new TreeSet<>(
              names.stream()
                  .map(
                      name ->
                          name.substring(
                              name.toLowerCase(Locale.ROOT).lastIndexOf("." + extension) + 1))
                  .toList());
      boolean takesAnySuffix =
          extension.equals("log")
              || !endings.stream()
                  .allMatch(ending -> ending.matches("(?i)[a-z0-9]+(\\.gz|\\.zst)?"));
      String oneOfThem =
          endings.size() == 1 ? endings.iterator().next() : "{" + String.join(",", endings) + "}";
      pattern = "*." + (takesAnySuffix ? extension + "*" : oneOfThem);
    } else {

      pattern = names.get(0).replaceFirst("(?s)[^A-Za-z].*", "");
      String prefix = pattern;
      pattern = (names.stream().allMatch(name -> name.startsWith(prefix)) ? prefix : "") + "*";
    }
    boolean isNested = most.getValue().stream().anyMatch(file -> file.getNameCount() > 1);
    return new InputFiles(
        Path.of(escapeGlob(folder)).resolve(isNested ? "**/" + pattern : pattern).toString(),
        extension,
        nameFrom(String.valueOf(here.resolve(folder).normalize().getFileName())));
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
                && !found.equals("gz")
                && !found.equals("zst"))
        ? found
        : "";
  }

  private static String nameFrom(String text) {
    String name = text.replaceAll("[^A-Za-z0-9_]+", "-").replaceAll("^-|-$", "");
    return name.isEmpty() ? "pipeline" : name.substring(0, Math.min(name.length(), 60));
  }
}
