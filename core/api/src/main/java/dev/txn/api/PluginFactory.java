package dev.txn.api;

import java.nio.file.Path;
import java.util.List;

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
}
