package dev.txn.testkit;

import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** What all contracts need. Each test starts with an empty source or destination of its own. */
public interface PluginContract {
  /** An empty folder, such as a {@code TempDir}. Relative paths in the YAML start there. */
  Path folder();

  /** The variables that txn sees. */
  default Map<String, String> environment() {
    return Map.of();
  }

  /** Where rows for standard output go. */
  default OutputStream standardOutput() {
    return OutputStream.nullOutputStream();
  }
}
