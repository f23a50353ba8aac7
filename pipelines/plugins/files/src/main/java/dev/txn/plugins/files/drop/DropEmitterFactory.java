package dev.txn.plugins.files.drop;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Plugin;
import dev.txn.api.source.EmitterFactory;
import dev.txn.api.source.StreamSupport;
import dev.txn.plugins.files.source.FileStreamSettings;
import java.util.Optional;

/**
 * What the emitters of folders, logs and buckets have in common. Each emitter has the name and the
 * settings of its format.
 *
 * @param <M> the metadata
 */
public abstract class DropEmitterFactory<M>
    implements EmitterFactory<DropEmitterFactory.Settings, M> {
  /** These emitters have no settings beyond those of their format. */
  public record Settings() {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public boolean isFreeToRead() {
    return true;
  }

  @Override
  public Optional<String> format(Settings settings) {
    return Optional.of(formatName());
  }

  @Override
  public StreamSupport streams(Settings settings, Record coordinatorSettings) {
    return coordinatorSettings instanceof FileStreamSettings files && files.namesStreams()
        ? StreamSupport.ALWAYS
        : StreamSupport.NONE;
  }

  @Override
  public Optional<String> howToLeaveOut(String stream) {
    return Optional.of("add \"!" + stream + "\" to \"streams\" in the coordinator");
  }

  protected final String formatName() {
    return requireNonNull(getClass().getAnnotation(Plugin.class)).name();
  }
}
