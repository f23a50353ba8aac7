package dev.txn.engine.operation;

import static java.util.Objects.requireNonNullElse;

import dev.txn.engine.log.Identity;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.WriterLock;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.protocol.Adoption;
import dev.txn.engine.protocol.Retries;
import java.util.List;

/** {@code txn adopt}: accepts the outputs as they now are, after naming what that may cost. */
public final class Adopt {
  private Adopt() {}

  /** {@code consequences} is empty if the state and the outputs agreed already. */
  public record Result(String pipeline, List<String> consequences, long nextTxid) {}

  public static Result execute(Pipeline pipeline, Host host, Confirmation confirmation) {
    return host.masking(
        pipeline,
        () -> {
          StateFolder state = new StateFolder(pipeline.state());
          Retries retries = host.retriesFor(pipeline);
          Identity identity = WriteAccess.newIdentity(pipeline);
          try (WriterLock lock = host.awaitLock(state::lock);
              Outputs outputs = new Outputs(pipeline, host);
              TransactionLog existing = state.exists() ? state.open(lock) : null) {
            TransactionLog before = existing != null ? existing : TransactionLog.scratch(identity);
            WriteAccess.requireOwner(pipeline, before.identity());
            Adoption adoption = new Adoption(before, outputs.declared(), retries);
            if (adoption.consequences().isEmpty()) {
              return new Result(pipeline.name(), List.of(), before.progress().lastTxid() + 1);
            }
            confirmation.require(adoption.consequences());
            try (TransactionLog created = existing == null ? state.create(lock, identity) : null) {
              TransactionLog log = requireNonNullElse(created, before);
              adoption.storeIn(log, state.staging());
              return new Result(
                  pipeline.name(), adoption.consequences(), log.progress().lastTxid() + 1);
            }
          }
        });
  }
}
