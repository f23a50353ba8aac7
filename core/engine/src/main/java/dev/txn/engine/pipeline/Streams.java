package dev.txn.engine.pipeline;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes the SQL side of a pipeline whose source gives named streams.
 *
 * @param byName the entries under {@code streams}
 */
public record Streams(Map<String, Rules> byName, List<Template> templates) {
  /**
   * What {@code streams.NAME} sets for the engine.
   *
   * @param sql the query that turns the stream's input into the {@code batch} that all others see
   * @param dedupe null leaves it to the pipeline's {@code dedupe}
   */
  public record Rules(
      @Nullable Query sql, ColumnRules columns, @Nullable Dedupe dedupe, FilePosition place) {}

  public Optional<Rules> rulesOf(String stream) {
    return Optional.ofNullable(byName.get(stream));
  }

  public List<Template> templatesOf(String stream) {
    return templates.stream().filter(template -> template.streams().accepts(stream)).toList();
  }

  Streams withTemplates(List<Template> others) {
    return new Streams(byName, others);
  }

  /** A copy without the streams' SQL, and without their dedupe too unless {@code keepsDedupe}. */
  Streams overInput(boolean keepsDedupe) {
    Map<String, Rules> changed = new LinkedHashMap<>();
    byName.forEach(
        (name, rules) ->
            changed.put(
                name,
                new Rules(
                    null, rules.columns(), keepsDedupe ? rules.dedupe() : null, rules.place())));
    return new Streams(changed, templates);
  }

  Stream<Query> queries() {
    return Stream.concat(
        byName.values().stream().map(Rules::sql).filter(Objects::nonNull),
        templates.stream().map(Template::query));
  }
}
