package dev.txn.engine.yaml;

import dev.txn.engine.pipeline.Place;
import java.util.List;

/** A piece of YAML with its place. A scalar is always text: its setting decides what it means. */
sealed interface Node {
  Place place();

  /**
   * Text. {@code isNull} is for a value that is left out, or is a bare {@code ~} or {@code null}.
   */
  record Scalar(String text, boolean isNull, Place place) implements Node {}

  /** A list. */
  record Sequence(List<Node> items, Place place) implements Node {}

  /** Keys with values. {@code inBraces} tells that it was written as <code>{a: b}</code>. */
  record Mapping(List<Entry> entries, boolean inBraces, Place place) implements Node {}

  /** One key of a mapping, at the key's place. */
  record Entry(String key, Place place, Node value) {
    boolean hasNoValue() {
      return value instanceof Scalar scalar && scalar.isNull();
    }
  }
}
