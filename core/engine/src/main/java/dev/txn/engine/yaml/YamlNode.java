package dev.txn.engine.yaml;

import dev.txn.engine.pipeline.FilePosition;
import java.util.List;

/**
 * A YAML value with its position in the file. A scalar is always text: the setting's type decides
 * what it means.
 */
sealed interface YamlNode {
  FilePosition place();

  /**
   * Text. {@code isNull} is for a value that is left out, or is a bare {@code ~} or {@code null}.
   */
  record Scalar(String text, boolean isNull, FilePosition place) implements YamlNode {}

  /** A list. */
  record Sequence(List<YamlNode> items, FilePosition place) implements YamlNode {}

  /** Keys with values. {@code inBraces} tells that it was written as <code>{a: b}</code>. */
  record Mapping(List<Entry> entries, boolean inBraces, FilePosition place) implements YamlNode {}

  /** One key of a mapping, with the key's position and its value. */
  record Entry(String key, FilePosition place, YamlNode value) {
    boolean hasNoValue() {
      return value instanceof Scalar scalar && scalar.isNull();
    }
  }
}
