package dev.txn.plugins.files.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/**
 * The file whose replacement commits a delivery: the mark, and the renames that make its rows
 * visible.
 */
record MarkFile(int format, Mark mark, List<Rename> renames, List<String> deletions) {
  private static final int FORMAT = 1;
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
          .build();

  /** From a name in the hidden folder to one in the destination. */
  record Rename(String from, String to, boolean replaces) {}

  MarkFile(Mark mark, List<Rename> renames, List<String> deletions) {
    this(FORMAT, mark, renames, deletions);
  }

  static MarkFile read(Path file) throws IOException {
    try {
      JsonNode tree = JSON.readTree(Files.readAllBytes(file));
      int format = tree.path("format").asInt(0);
      if (format > FORMAT) {
        throw new TxnException(
            Fault.STATE_MISMATCH,
            "the mark "
                + file
                + " has format "
                + format
                + ", and this txn reads formats up to "
                + FORMAT,
            "a newer txn wrote it; upgrade txn. Nothing was changed");
      }
      MarkFile read = format == FORMAT ? JSON.treeToValue(tree, MarkFile.class) : null;
      if (read == null
          || !read.deletions().stream().allMatch(MarkFile::staysInside)
          || !read.renames().stream()
              .allMatch(rename -> staysInside(rename.from()) && staysInside(rename.to()))) {
        throw damaged(file, null);
      }
      return read;
    } catch (JacksonException e) {
      throw damaged(file, e);
    }
  }

  byte[] bytes() {
    return (JSON.writeValueAsString(this) + "\n").getBytes(UTF_8);
  }

  private static boolean staysInside(String name) {
    return !name.startsWith("/")
        && !List.of(name.split("/", -1)).contains("..")
        && name.indexOf(0) < 0;
  }

  private static TxnException damaged(Path file, @Nullable Exception cause) {
    return new TxnException(
        Fault.STATE_MISMATCH,
        "the mark " + file + " is damaged",
        "restore it from a backup",
        cause);
  }
}
