package dev.txn.testkit;

import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/**
 * Supplies the folder and environment that all contract tests need. Each test starts with its own
 * empty source or destination.
 */
public interface PluginContract {
  /** An empty folder, such as a {@code TempDir}. Relative paths in the YAML start there. */
  Path folder();

  /** The environment variables that txn sees. */
  default Map<String, String> environment() {
    return Map.of();
  }

  /** Where rows for standard output go. */
  default OutputStream standardOutput() {
    return OutputStream.nullOutputStream();
  }
}
