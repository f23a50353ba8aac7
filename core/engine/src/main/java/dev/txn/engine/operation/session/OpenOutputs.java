package dev.txn.engine.operation.session;

import dev.txn.api.Fault;
import dev.txn.api.output.Committer;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Opens and closes the committers of a pipeline's outputs, in the order of the pipeline file. */
public final class OpenOutputs implements AutoCloseable {
  private final List<OutputReconciler.Declared> declared = new ArrayList<>();

  public OpenOutputs(Pipeline pipeline, CommandContext context) {
    for (Pipeline.Output output : pipeline.outputs()) {
      try {
        Committer committer = output.committer().open(context.pluginContextFor(pipeline));
        declared.add(
            new OutputReconciler.Declared(
                new Destination(output.name(), committer, context.runContextFor(pipeline)),
                output.committer().type(),
                output.committer().destination().map(pipeline.secrets()::mask).orElse(null),
                output.committer().layout().keying()));
      } catch (IOException | RuntimeException e) {
        close();
        throw Failures.withPlace(
            "output \"" + output.name() + "\"", Failures.classify(e, Fault.PERMANENT));
      }
    }
  }

  public List<OutputReconciler.Declared> declared() {
    return declared;
  }

  public List<Destination> destinations() {
    return declared.stream().map(OutputReconciler.Declared::destination).toList();
  }

  @Override
  public void close() {
    destinations().forEach(Destination::close);
  }
}
