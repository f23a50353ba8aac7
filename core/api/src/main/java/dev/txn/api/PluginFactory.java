package dev.txn.api;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What the factories of every kind of plugin have in common. A factory has no state and a public
 * constructor without arguments. Only its {@code create} method may touch the outside world.
 *
 * @param <S> the plugin's settings
 */
public interface PluginFactory<S extends Record> {
  /**
   * The public record that the plugin's YAML keys are bound to, before any work starts. The package
   * {@link dev.txn.api.settings} has the rules.
   */
  Class<S> settings();

  /** For a source: the files and folders that a machine must have in order to read a batch. */
  default List<Path> localPaths(S settings, Path pipelineFolder) {
    return List.of();
  }

  /**
   * For a source: the public record of the settings that it takes for one stream, under {@code
   * streams.NAME}. The coordinator's is used if it has one, and otherwise the emitter's.
   */
  default Optional<Class<? extends Record>> streamSettings() {
    return Optional.empty();
  }
}
