package dev.txn.engine.yaml;

import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.support.Suggestions;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Wraps a YAML mapping from which several readers take their keys. {@link #finish} reports every
 * key that no reader asked for.
 */
final class YamlSection {
  private final YamlNode.Mapping mapping;
  private final FilePosition place;
  private final ProblemCollector problems;
  private final Set<String> known;
  private final Map<String, String> missing = new LinkedHashMap<>();

  /**
   * Creates a section whose problems are reported at {@code place}, the position of its own key.
   */
  YamlSection(YamlNode.Mapping mapping, FilePosition place, ProblemCollector problems) {
    this(mapping, place, problems, new LinkedHashSet<>());
  }

  private YamlSection(
      YamlNode.Mapping mapping, FilePosition place, ProblemCollector problems, Set<String> known) {
    this.known = known;
    this.mapping = mapping;
    this.place = place;
    this.problems = problems;
  }

  /**
   * Returns a view without the keys that were taken so far. A key that is taken from it counts as
   * known here too.
   */
  YamlSection withoutTakenKeys() {
    return without(known);
  }

  /** As {@link #withoutTakenKeys}, for one key. */
  YamlSection withoutKeyIfTaken(String key) {
    return known.contains(key) ? without(Set.of(key)) : this;
  }

  private YamlSection without(Set<String> keys) {
    return new YamlSection(
        new YamlNode.Mapping(
            entries().stream().filter(entry -> !keys.contains(entry.key())).toList(),
            mapping.inBraces(),
            mapping.place()),
        place,
        problems,
        known);
  }

  List<YamlNode.Entry> entries() {
    return mapping.entries();
  }

  /** Marks the key as known, and returns its entry if it is present and has a value. */
  Optional<YamlNode.Entry> take(String key) {
    known.add(key);
    return find(key).filter(entry -> !entry.hasNoValue());
  }

  Optional<YamlNode.Entry> require(String key, String purpose) {
    Optional<YamlNode.Entry> entry = take(key);
    if (entry.isEmpty()) {
      missing.put(key, purpose);
    }
    return entry;
  }

  FilePosition placeOf(String key) {
    return find(key).map(YamlNode.Entry::place).orElse(place);
  }

  /**
   * Reports the keys that are missing or unknown.
   *
   * @param allKeysKnown if not, only a key that looks like a misspelling is reported
   */
  void finish(String subject, boolean allKeysKnown) {
    String help =
        known.contains("type") && subject.matches("(?s)(coordinator|emitter|output) .*")
            ? find("type")
                .map(
                    type ->
                        type.value() instanceof YamlNode.Scalar name
                            ? " (see txn plugins " + name.text() + ")"
                            : "")
                .orElse("")
            : "";
    for (YamlNode.Entry entry : mapping.entries()) {
      String key = entry.key();
      if (known.contains(key)) {
        continue;
      }
      Optional<String> meant = Suggestions.nearest(key, known);
      meant.ifPresent(missing::remove);
      if (isSplitAtComma(entry)) {
        reportSplitAtComma(entry);
      } else if (allKeysKnown || meant.isPresent()) {
        problems.add(
            entry.place(),
            subject + " has no setting \"" + key + "\"",
            Suggestions.hint(key, known) + help);
      }
    }
    missing.forEach(
        (key, purpose) ->
            problems.add(
                placeOf(key),
                subject + " needs \"" + key + "\"",
                purpose.isEmpty() ? null : purpose));
  }

  /** Whether this "key" is really the rest of a value that YAML ended at a comma. */
  boolean isSplitAtComma(YamlNode.Entry entry) {
    return mapping.inBraces() && entry.hasNoValue();
  }

  void reportSplitAtComma(YamlNode.Entry entry) {
    problems.add(
        entry.place(),
        "inside {...} a comma ends the value, so YAML reads what follows as a key",
        "quote this value, or write the settings on lines of their own");
  }

  /** Returns the key's entry without marking the key as known. */
  Optional<YamlNode.Entry> find(String key) {
    return mapping.entries().stream().filter(entry -> entry.key().equals(key)).findFirst();
  }
}
