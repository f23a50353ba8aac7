package dev.txn.engine.plugin;

import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import java.io.IOException;
import java.util.Optional;

/** Pairs a committer's factory with its settings from the pipeline file. */
public record CommitterPlugin<S extends Record>(
    String type, CommitterFactory<S> factory, S settings) {

  /** Pairs a factory with settings that were bound for it. */
  public static <S extends Record> CommitterPlugin<S> of(
      String type, CommitterFactory<S> factory, Record settings) {
    return new CommitterPlugin<>(type, factory, factory.settings().cast(settings));
  }

  public Encoding staging() {
    return factory.staging(settings);
  }

  public FileLayout layout() {
    return factory.layout(settings);
  }

  public Optional<String> destination() {
    return factory.destination(settings);
  }

  public Committer open(CommitterContext context) throws IOException {
    return factory.create(settings, context);
  }
}
