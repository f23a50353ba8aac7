package dev.txn.engine.pipeline;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.plugin.CommitterPlugin;
import dev.txn.engine.support.Suggestions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Checks the names of a source's streams against the pipeline file, before anything is written. */
public final class StreamNames {
  private StreamNames() {}

  /**
   * Throws if the file names a stream that the source has never had, or if an output cannot tell a
   * new stream from another.
   *
   * @param known the streams that have passed this check before
   */
  public static void check(Pipeline pipeline, Set<String> known, Set<String> present) {
    Streams streams = pipeline.transform().streams();
    if (streams == null || present.isEmpty()) {
      return;
    }
    Set<String> all = new TreeSet<>(known);
    all.addAll(present);
    streams.byName().keySet().forEach(name -> requireAmong(all, name, "\"streams\" names"));
    for (Template template : streams.templates()) {
      template
          .streams()
          .plainNames()
          .forEach(name -> requireAmong(all, name, template.query() + " names"));
    }
    if (!known.containsAll(present)) {
      requireApart(
          pipeline,
          all.stream().flatMap(name -> pipeline.outputsOf(name, List.of()).stream()).toList());
    }
  }

  /** Throws unless a stream has this name. {@code subject} says who wants it, with its verb. */
  public static void requireAmong(Set<String> streams, String name, String subject) {
    if (!streams.contains(name)) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          subject + " \"" + name + "\", and the source has no such stream",
          "if the source's settings leave it out, remove it here too. Otherwise, "
              + Suggestions.hint(name, streams));
    }
  }

  /** Throws if one of a template's outputs would write to the same place as any other output. */
  public static void requireApart(Pipeline pipeline, List<Pipeline.Output> ofTemplates) {
    Map<String, String> byPlace = new HashMap<>();
    for (Pipeline.Output output :
        Stream.concat(pipeline.outputs().stream(), ofTemplates.stream()).toList()) {
      CommitterPlugin<?> committer = output.committer();
      // All state outputs have one destination, and each keeps its tables apart from the others'.
      String scope = committer.isState() ? Template.declaredName(output.name()) : "";
      String other =
          committer
              .destinationId()
              .filter(id -> committer.factory().isExclusive())
              .map(id -> byPlace.putIfAbsent(scope + "/" + id, output.name()))
              .orElse(null);
      if (other != null && Template.isOfTemplate(output.name())) {
        throw new TxnException(
            ErrorCode.INVALID_PIPELINE,
            "outputs \""
                + other
                + "\" and \""
                + output.name()
                + "\" cannot be told apart in "
                + committer.destination().orElse("their destination"),
            "leave one stream out of the output, as in streams: [\"!"
                + Template.streamOf(output.name()).orElseThrow()
                + "\"], and give it an output of its own");
      }
    }
  }
}
