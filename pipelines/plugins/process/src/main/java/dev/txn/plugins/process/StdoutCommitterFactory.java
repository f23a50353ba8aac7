package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.StreamPlaceholder;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;

/**
 * The committer {@code stdout}. It holds no mark, so after a crash a transaction may be printed
 * again.
 */
@Plugin(name = "stdout", summary = "Prints the rows as JSON Lines, at least once.")
public final class StdoutCommitterFactory
    implements CommitterFactory<StdoutCommitterFactory.Settings> {
  private static final String STREAM_FIELD = "_stream";

  /** What is printed besides the rows. */
  public record Settings(
      @Doc(
              "Text that each row gets as its first field, `_stream`. With `{stream}`, it is the"
                  + " stream's name.")
          @Nullable String label) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return Encoding.JSONL;
  }

  @Override
  public Optional<String> destination(Settings settings) {
    return Optional.empty();
  }

  @Override
  public boolean isTemplate(Settings settings) {
    return settings.label() != null && StreamPlaceholder.isIn(settings.label());
  }

  @Override
  public Settings forStream(Settings template, String stream, List<String> key) {
    return new Settings(
        StreamPlaceholder.fill(
            requireNonNullElse(template.label(), StreamPlaceholder.TEXT), stream));
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    OutputStream out = context.standardOutput();
    return delivery -> {
      boolean hasField =
          delivery.rows().columns().stream().anyMatch(column -> column.name().equals(STREAM_FIELD));
      try {
        for (RowFile file : delivery.rows().files()) {
          if (settings.label() == null || hasField) {
            Files.copy(file.path(), out);
          } else {
            copyWithLabel(file.path(), settings.label(), out);
          }
        }
        out.flush();
      } catch (IOException e) {
        // Not retried: a closed pipe stays closed, and a second try would follow half a line.
        throw TxnException.of(Fault.PERMANENT, "cannot write to standard output", e);
      }
    };
  }

  private static void copyWithLabel(Path rows, String label, OutputStream out) throws IOException {
    StringBuilder start = new StringBuilder("{\"" + STREAM_FIELD + "\":\"");
    JsonStringEncoder.getInstance().quoteAsString(label, start);
    start.append("\",");
    Writer labelled = new BufferedWriter(new OutputStreamWriter(out, UTF_8));
    try (BufferedReader lines = Files.newBufferedReader(rows)) {
      for (String row = lines.readLine(); row != null; row = lines.readLine()) {
        labelled.append(start).append(row, 1, row.length()).append('\n');
      }
    }
    labelled.flush();
  }
}
