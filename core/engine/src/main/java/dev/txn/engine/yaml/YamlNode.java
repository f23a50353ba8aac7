package dev.txn.engine.yaml;

import dev.txn.engine.pipeline.FilePosition;
import java.util.List;

/** A piece of YAML with its place. A scalar is always text: its setting decides what it means. */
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

  /** One key of a mapping, at the key's place. */
  record Entry(String key, FilePosition place, YamlNode value) {
    boolean hasNoValue() {
      return value instanceof Scalar scalar && scalar.isNull();
    }
  }
}
