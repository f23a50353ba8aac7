package dev.txn.plugins.files.output;

import dev.txn.api.output.Compression;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Builds and parses the names of one pipeline's files in a destination: {@code
 * [PARTITION/]NAME-TXID[-PART].EXTENSION}.
 */
public final class OutputNames {
  private static final String HIDDEN_PREFIX = ".txn-";
  private static final String ENDING =
      "-(?<txid>\\d{10,18})(?:-\\d{1,9})?\\.(?<format>jsonl|csv|parquet)(?<compression>\\.gz|\\.zst|)";
  private static final Pattern ANY_PIPELINE_FILE = Pattern.compile("(?<pipeline>.+)" + ENDING);

  private static final Pattern KEPT =
      Pattern.compile("(?s)(?<by>\\d{1,18})/(?<stem>.*-\\d+),(?<extension>[a-z,]+)");

  private final String pipeline;
  private final Pattern pattern;

  /** The parts of an output file's name. */
  public record Named(long txid, Encoding encoding, Compression compression, String partition) {
    public RowFile toRowFile(Path file) {
      return new RowFile(file, encoding, compression, partition);
    }
  }

  /** The parts of the name of a file that is kept for undo. */
  public record Kept(long supersededBy, String visibleName) {}

  public OutputNames(String pipeline) {
    this.pipeline = pipeline;
    this.pattern =
        Pattern.compile("(?<partition>(?:[^/=]*=[^/]*/)*)" + Pattern.quote(pipeline) + ENDING);
  }

  /**
   * Returns the paths where the mark could be, nearest first, if a pipeline wrote the file with
   * this path or key.
   */
  public static List<String> possibleMarks(String path) {
    List<String> parts = List.of(path.split("/", -1));
    Matcher name = ANY_PIPELINE_FILE.matcher(parts.get(parts.size() - 1));
    List<String> marks = new ArrayList<>();
    for (int depth = parts.size() - 1; name.matches(); depth--) {
      String folder = depth == 0 ? "" : String.join("/", parts.subList(0, depth)) + "/";
      marks.add(folder + HIDDEN_PREFIX + name.group("pipeline") + "/mark");
      if (depth == 0 || !parts.get(depth - 1).contains("=")) {
        break;
      }
    }
    return marks;
  }

  /** The hidden folder that holds the mark. */
  public String hiddenFolder() {
    return HIDDEN_PREFIX + pipeline;
  }

  /** The folder for the files that complete batches have superseded, with a slash at its end. */
  public String keptFolder() {
    return hiddenFolder() + "/superseded/";
  }

  /**
   * The name of a file while it is kept to undo {@code txid}. Its extension has commas, so that no
   * reader's glob finds it.
   */
  String keptName(long txid, String name) {
    int extension = name.indexOf('.', name.lastIndexOf('-'));
    return keptFolder()
        + txid
        + "/"
        + name.substring(0, extension)
        + name.substring(extension).replace('.', ',');
  }

  /**
   * The name that a file of this pipeline has while it is visible, whether it is now visible or
   * kept. Empty for any other name.
   */
  public Optional<String> visibleNameOf(String name) {
    return parse(name).map(named -> name).or(() -> parseKept(name).map(Kept::visibleName));
  }

  /** Parses a result of {@link #keptName}. Empty for any other name. */
  public Optional<Kept> parseKept(String name) {
    Matcher match =
        KEPT.matcher(name.startsWith(keptFolder()) ? name.substring(keptFolder().length()) : "");
    return !match.matches()
        ? Optional.empty()
        : Optional.of(
                new Kept(
                    Long.parseLong(match.group("by")),
                    match.group("stem") + "." + match.group("extension").replace(',', '.')))
            .filter(kept -> parse(kept.visibleName()).isPresent());
  }

  /** The name of each of a transaction's files, in order. */
  public List<String> of(long txid, List<RowFile> files) {
    Map<String, Integer> parts = new HashMap<>();
    List<String> names = new ArrayList<>();
    for (RowFile file : files) {
      int part = parts.merge(file.partition(), 1, Integer::sum) - 1;
      String digits = Long.toString(txid);
      names.add(
          (file.partition().isEmpty() ? "" : file.partition() + "/")
              + pipeline
              + "-"
              + "0".repeat(Math.max(0, 10 - digits.length()))
              + digits
              + (part == 0 ? "" : "-" + part)
              + "."
              + file.extension());
    }
    return names;
  }

  /**
   * Parses the name of one of this pipeline's files, in any format and partition. Empty for any
   * other name.
   */
  public Optional<Named> parse(String name) {
    Matcher match = pattern.matcher(name);
    if (!match.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new Named(
            Long.parseLong(match.group("txid")),
            Encoding.valueOf(match.group("format").toUpperCase(Locale.ROOT)),
            switch (match.group("compression")) {
              case ".gz" -> Compression.GZIP;
              case ".zst" -> Compression.ZSTD;
              default -> Compression.NONE;
            },
            match.group("partition").replaceFirst("/$", "")));
  }
}
