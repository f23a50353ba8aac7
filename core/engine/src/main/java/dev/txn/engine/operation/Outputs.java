package dev.txn.engine.operation;

import dev.txn.api.Fault;
import dev.txn.api.output.Committer;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.protocol.Destination;
import dev.txn.engine.protocol.OutputChanges;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The open committers of a pipeline, in the order of its file. */
final class Outputs implements AutoCloseable {
  private final List<OutputChanges.Declared> declared = new ArrayList<>();

  Outputs(Pipeline pipeline, Host host) {
    for (Pipeline.Output output : pipeline.outputs()) {
      try {
        Committer committer = output.committer().open(host.surroundingsOf(pipeline));
        declared.add(
            new OutputChanges.Declared(
                new Destination(output.name(), committer, host.conditionsFor(pipeline)),
                output.committer().type(),
                output.committer().destination().map(pipeline.secrets()::mask).orElse(null),
                output.committer().layout().keying()));
      } catch (IOException | RuntimeException e) {
        close();
        throw Failures.at(
            "output \"" + output.name() + "\"", Failures.classify(e, Fault.PERMANENT));
      }
    }
  }

  List<OutputChanges.Declared> declared() {
    return declared;
  }

  List<Destination> destinations() {
    return declared.stream().map(OutputChanges.Declared::destination).toList();
  }

  @Override
  public void close() {
    destinations().forEach(Destination::close);
  }
}
