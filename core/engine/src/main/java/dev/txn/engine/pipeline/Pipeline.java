package dev.txn.engine.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Format;
import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.StreamSettings;
import dev.txn.engine.plugin.CommitterPlugin;
import dev.txn.engine.plugin.CoordinatorPlugin;
import dev.txn.engine.plugin.EmitterPlugin;
import dev.txn.engine.support.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Holds a parsed and checked pipeline file, with its defaults filled in and its plugins chosen.
 *
 * @param file the file's path as the user gave it, for messages
 * @param folder the absolute path of the file's folder
 * @param outputs the outputs that are not templates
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
    Map<String, String> filled = new TreeMap<>();
    transform.queries().stream()
        .filter(query -> !query.sql().equals(query.written()))
        .forEach(query -> filled.put(query.toString(), Definition.digestOf(query, secrets)));
    return new Definition(
        source.mode().toString(),
        source.emitter().type(),
        columns,
        asWritten(transform.steps()),
        asWritten(transform.checks()),
        asWritten(
            Stream.concat(
                    transform.results().stream().map(Transform.Result::query),
                    transform.templates().stream().map(Template::query))
                .toList()),
        Stream.of(
                transform.lookups().stream()
                    .map(
                        lookup -> lookup + " " + ColumnRules.describe(lookup.columns().declared())),
                Definition.lineOf(transform.dedupes()).stream(),
                transform.results().stream()
                    .filter(result -> result.layout().keying() != null)
                    .map(result -> result.query() + " " + result.layout().keying()))
            .flatMap(lines -> lines)
            .toList(),
        sections,
        filled.isEmpty() ? null : filled);
  }

  private static Map<String, String> asWritten(List<Query> queries) {
    Map<String, String> written = new LinkedHashMap<>();
    queries.forEach(query -> written.put(query.name(), query.written()));
    return written;
  }

  /**
   * Where the records come from.
   *
   * @param resync the streams of which the command wants all rows; null in any other command
   */
  public record Source(
      Mode mode,
      CoordinatorPlugin<?, ?> coordinator,
      EmitterPlugin<?, ?> emitter,
      @Nullable Format format,
      ColumnRules columns,
      FilePosition place,
      StreamSettings streams,
      @Nullable ResyncRequest resync) {
    /** The type of the coordinator and the emitter that read another pipeline's output. */
    public static final String CHAIN = "pipeline";

    public boolean readsPipeline() {
      return coordinator.type().equals(CHAIN);
    }

    public Coordinator<JsonNode> openCoordinator(CoordinatorContext context) throws IOException {
      return coordinator.open(context, emitter.readsInParts());
    }

    Source with(ColumnRules otherColumns, @Nullable ResyncRequest otherResync) {
      return new Source(
          mode, coordinator, emitter, format, otherColumns, place, streams, otherResync);
    }
  }

  /**
   * A named destination. Its query is the {@link Transform.Result} of the same name.
   *
   * @param namedInMerge the lower-case names of the columns listed under {@code merge}, even those
   *     that are given the default rule
   */
  public record Output(
      String name,
      CommitterPlugin<?> committer,
      Set<String> namedInMerge,
      CompactSettings compaction,
      FilePosition place) {}

  /** Whether a compressed copy of each batch is kept. */
  public boolean keepsInput() {
    Duration chosen = policy.keep().input();
    // Another pipeline's rows have no bytes of their own, by which a copy could be checked.
    return !onlyCompares()
        && !source.readsPipeline()
        && (chosen == null ? !source.coordinator().isLasting() : !chosen.isZero());
  }

  /** The settings {@code compact} of an output, or of the template that stands for it. */
  public CompactSettings compactionOf(String output) {
    return declaredOutput(output).compaction();
  }

  /** The output of this name as the file declares it, or the template that stands for it. */
  public Output declaredOutput(String output) {
    return declaredOutputs().stream()
        .filter(declared -> declared.name().equals(Template.declaredName(output)))
        .findFirst()
        .orElseThrow();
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

  /** Whether what the SQL gets depends on the transactions before, by dedupe or a state lookup. */
  public boolean readsEarlierTransactions() {
    return !transform.dedupes().isEmpty() || !transform.stateLookups().isEmpty();
  }

  /** Throws unless the name is that of an output, or of a template's output for one stream. */
  public void requireOutput(String name) {
    if (declaredOutputs().stream()
        .noneMatch(
            output ->
                output
                    .name()
                    .equals(outputs.contains(output) ? name : Template.declaredName(name)))) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "there is no output \"" + name + "\"",
          "choose from: " + declaredOutputs().stream().map(Output::name).collect(joining(", ")));
    }
  }

  /** Whether the source gives named streams. */
  public boolean hasStreams() {
    return transform.streams() != null;
  }

  /** A copy that reads one named stream, with the templates' results for it. */
  public Pipeline ofStream(String stream, List<Transform.Result> results) {
    ColumnRules columns =
        requireNonNull(transform.streams())
            .rulesOf(stream)
            .map(Streams.Rules::columns)
            .orElse(source.columns());
    return withSource(source.with(columns, source.resync()))
        .withTransform(transform.ofStream(stream, results));
  }

  /** The key of a stream's outputs: the one that the user has set, or else the source's. */
  public List<String> keyOf(String stream, List<String> sourceKey) {
    return source.streams().keyOf(stream).orElse(sourceKey);
  }

  /** The outputs that the templates stand for, for one stream. */
  public List<Output> outputsOf(String stream, List<String> sourceKey) {
    return Stream.ofNullable(transform.streams())
        .flatMap(streams -> streams.templatesOf(stream).stream())
        .filter(template -> template.output() != null)
        .map(template -> template.outputFor(stream, keyOf(stream, sourceKey)))
        .toList();
  }

  /** The outputs as the pipeline file declares them, templates included. */
  public List<Output> declaredOutputs() {
    return Stream.concat(
            outputs.stream(),
            transform.templates().stream().map(Template::output).filter(Objects::nonNull))
        .sorted(Comparator.comparingInt(output -> output.place().line()))
        .toList();
  }

  /**
   * Warns of each output that has {@code {stream}} in its place, although the source has no names
   * to fill in.
   */
  public List<Problem> literalPlaceholders() {
    return outputs.stream()
        .filter(output -> output.committer().isTemplate())
        .map(
            output ->
                new Problem(
                    output.place(),
                    "output \""
                        + output.name()
                        + "\" has {stream} in its place, but this source gives one stream with no"
                        + " name, so that stays as it is written",
                    "give the coordinator \"tables\", or a \"path\" with {stream}"))
        .toList();
  }

  /** A copy that asks the source for all the rows of some streams. */
  public Pipeline withResync(ResyncRequest request) {
    return withSource(source.with(source.columns(), request));
  }

  /** Whether the command asks the source for all the rows of this stream. */
  public boolean asksForResync(String stream) {
    return source.resync() != null && source.resync().streams().test(stream);
  }

  /**
   * Whether an attempt's rows are only compared, so that they need no digest, sync or kept input.
   */
  public boolean onlyCompares() {
    return source.resync() != null && source.resync().compared() != null;
  }

  /**
   * Whether an attempt needs this result. A comparison needs only those of the outputs that it
   * compares.
   */
  public boolean needs(Transform.Result result) {
    Set<String> compared = source.resync() == null ? null : source.resync().compared();
    return compared == null || compared.contains(result.query().name());
  }

  private Pipeline withSource(Source other) {
    return new Pipeline(
        name,
        file,
        folder,
        state,
        other,
        transform,
        outputs,
        policy,
        secrets,
        remoteConfig,
        sections);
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
   * How many transactions may be unfinished at once. With streams, parts or complete batches the
   * limit is 1, since each transaction needs what the previous one has stored. With dedupe or a
   * state lookup an attempt waits for the earlier ones, and in non-transactional mode a timeout
   * would then lose its records.
   */
  public int maxPending(int usual) {
    Integer chosen = policy.maxPending();
    if (((transform.dedupe() != null || !transform.stateLookups().isEmpty())
            && source.mode() == Mode.NON_TRANSACTIONAL)
        || hasStreams()
        || source.streams().complete()
        || source.emitter().isOpaque()
        || source.emitter().readsInParts()
        || source.mode() == Mode.OPAQUE) {
      return 1;
    } else if (chosen != null) {
      return chosen;
    }
    return source.emitter().factory().prefersOneAtATime() ? 1 : usual;
  }
}
