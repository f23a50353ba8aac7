package dev.txn.engine.yaml;

import dev.txn.engine.support.Secrets;
import dev.txn.engine.support.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * Digests the content under each top-level key of a pipeline file. The values of variables count,
 * except for secrets. Comments, quotes and indentation do not count.
 */
final class SectionDigests {
  private SectionDigests() {}

  static Map<String, String> of(YamlSection top, Map<String, String> variables, Secrets secrets) {
    Map<String, String> digests = new TreeMap<>();
    for (YamlNode.Entry entry : top.entries()) {
      digests.put(
          entry.key(),
          Json.keyOf(
              content(
                  entry.value(), text -> secrets.mask(Variables.appendValues(text, variables)))));
    }
    return digests;
  }

  private static Object content(YamlNode node, UnaryOperator<String> fill) {
    if (node instanceof YamlNode.Mapping mapping) {
      Map<String, Object> entries = new LinkedHashMap<>();
      mapping.entries().forEach(entry -> entries.put(entry.key(), content(entry.value(), fill)));
      return entries;
    } else if (node instanceof YamlNode.Sequence sequence) {
      return sequence.items().stream().map(item -> content(item, fill)).toList();
    }
    return fill.apply(((YamlNode.Scalar) node).text());
  }
}
