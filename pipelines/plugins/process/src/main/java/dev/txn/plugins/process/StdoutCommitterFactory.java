package dev.txn.plugins.process;

import dev.txn.api.Fault;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Optional;

/**
 * The committer {@code stdout}. It holds no mark, so after a crash a transaction may be printed
 * again.
 */
@Plugin(name = "stdout", summary = "Prints the rows as JSON Lines, at least once.")
public final class StdoutCommitterFactory
    implements CommitterFactory<StdoutCommitterFactory.Settings> {
  /** The committer has no settings. */
  public record Settings() {}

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
  public Committer create(Settings settings, CommitterContext context) {
    OutputStream out = context.standardOutput();
    return delivery -> {
      try {
        for (RowFile file : delivery.rows().files()) {
          Files.copy(file.path(), out);
        }
        out.flush();
      } catch (IOException e) {
        // Not retried: a closed pipe stays closed, and a second try would follow half a line.
        throw TxnException.of(Fault.PERMANENT, "cannot write to standard output", e);
      }
    };
  }
}
