package dev.txn.engine.keyed;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Plugin;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.settings.Doc;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Creates the committer of a {@code state} output. It is part of the engine, since it commits in
 * one write with the log.
 */
@Plugin(
    name = "state",
    summary = "Keeps one row for each key, such as running totals, for txn query.")
public final class StateCommitterFactory
    implements CommitterFactory<StateCommitterFactory.Settings> {
  /** The destination that every {@code state} output reports. */
  public static final String DESTINATION = "the state";

  /** The key, and the rules that merge rows with the same key. */
  public record Settings(
      @Doc("The columns that tell rows apart. NULL is a key like any other.") List<String> key,
      @Doc(
              "How each other column takes a new value: `sum`, `min` or `max`, which ignore"
                  + " NULL; `first`; or `last`, the default.")
          @Nullable Map<String, Merge> merge) {
    public Settings {
      key = new Keying(key, requireNonNullElse(merge, Map.of())).key();
    }

    Keying keying() {
      return new Keying(key, requireNonNullElse(merge, Map.of()));
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Encoding staging(Settings settings) {
    return Encoding.JSONL;
  }

  @Override
  public FileLayout layout(Settings settings) {
    return FileLayout.keyedBy(settings.keying());
  }

  @Override
  public Optional<String> destination(Settings settings) {
    return Optional.of(DESTINATION);
  }

  @Override
  public Committer create(Settings settings, CommitterContext context) {
    return new StateCommitter(settings.keying());
  }
}
