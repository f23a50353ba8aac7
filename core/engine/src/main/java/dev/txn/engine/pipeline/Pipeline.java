package dev.txn.engine.pipeline;

import dev.txn.api.rows.Format;
import dev.txn.engine.plugin.CommitterPlugin;
import dev.txn.engine.plugin.CoordinatorPlugin;
import dev.txn.engine.plugin.EmitterPlugin;
import dev.txn.engine.support.Secrets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds a parsed and checked pipeline file, with its defaults filled in and its plugins chosen.
 *
 * @param file the file's path as the user gave it, for messages
 * @param folder the absolute path of the file's folder
 * @param sections a digest of each top-level key, as in {@link Definition}
 */
public record Pipeline(
    String name,
    Path file,
    Path folder,
    Path state,
    Source source,
    Transform transform,
    List<Output> outputs,
    Policy policy,
    Secrets secrets,
    RemoteConfig remoteConfig,
    Map<String, String> sections) {

  /** The description of this file that the log stores. */
  public Definition definition() {
    Map<String, String> columns = new LinkedHashMap<>();
    source
        .columns()
        .declared()
        .forEach(column -> columns.put(column.name(), column.type().toString()));
    return new Definition(
        source.mode().toString(),
        source.emitter().type(),
        columns,
        asWritten(transform.steps()),
        asWritten(transform.checks()),
        asWritten(transform.results().stream().map(Transform.Result::query).toList()),
        Stream.of(
                transform.lookups().stream()
                    .map(
                        lookup -> lookup + " " + ColumnRules.describe(lookup.columns().declared())),
                Stream.ofNullable(transform.dedupe())
                    .map(dedupe -> Definition.DEDUPE + dedupe.key()),
                transform.results().stream()
                    .filter(result -> result.layout().keying() != null)
                    .map(result -> result.query() + " " + result.layout().keying()))
            .flatMap(lines -> lines)
            .toList(),
        sections);
  }

  private static Map<String, String> asWritten(List<Query> queries) {
    Map<String, String> written = new LinkedHashMap<>();
    queries.forEach(query -> written.put(query.name(), query.written()));
    return written;
  }

  /** Where the records come from. */
  public record Source(
      Mode mode,
      CoordinatorPlugin<?, ?> coordinator,
      EmitterPlugin<?, ?> emitter,
      @Nullable Format format,
      ColumnRules columns,
      FilePosition place) {}

  /**
   * A named destination. Its query is the {@link Transform.Result} of the same name.
   *
   * @param namedInMerge the lower-case names of the columns listed under {@code merge}, even those
   *     that are given the default rule
   */
  public record Output(
      String name, CommitterPlugin<?> committer, Set<String> namedInMerge, FilePosition place) {}

  /** Whether a compressed copy of each batch is kept. */
  public boolean keepsInput() {
    Duration chosen = policy.keep().input();
    return chosen == null ? !source.coordinator().isLasting() : !chosen.isZero();
  }

  public Path absoluteFile() {
    return folder.resolve(file.getFileName());
  }

  /** A copy of this pipeline with other SQL. */
  public Pipeline withTransform(Transform other) {
    return new Pipeline(
        name, file, folder, state, source, other, outputs, policy, secrets, remoteConfig, sections);
  }

  /**
   * A copy that reads the input only to compute its digest: no SQL runs, and no bad record is an
   * error.
   */
  public Pipeline forDigestOnly() {
    return withTransform(transform.withoutQueries()).withPolicy(policy.rejectingAll());
  }

  public Pipeline withPolicy(Policy other) {
    return new Pipeline(
        name,
        file,
        folder,
        state,
        source,
        transform,
        outputs,
        other,
        secrets,
        remoteConfig,
        sections);
  }

  /**
   * How many transactions may be unfinished at once. With dedupe, the limit is 1, since each
   * transaction needs the keys of the previous one.
   */
  public int maxPending(int usual) {
    Integer chosen = policy.maxPending();
    if (transform.dedupe() != null || source.emitter().isOpaque() || source.mode() == Mode.OPAQUE) {
      return 1;
    } else if (chosen != null) {
      return chosen;
    }
    return source.emitter().factory().prefersOneAtATime() ? 1 : usual;
  }
}
