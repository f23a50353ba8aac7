package dev.txn.engine.simulation;

import dev.txn.api.output.Effect;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.source.NumberRange;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.runtime.RunContext;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * The outputs of a simulation of repairs, what they get from a range of numbers, and what they must
 * then hold.
 */
interface Scene {
  /** Opens the outputs of one stream. The empty name gives those that are not templates. */
  List<OutputReconciler.Declared> open(String stream, RunContext context);

  List<StreamInput> streamsIn(NumberRange range, long version);

  List<Share> sharesOf(NumberRange range, long version);

  /** What one output gets from one transaction. */
  record Share(
      String output,
      Collection<? extends Record> rows,
      List<ResultColumn> columns,
      Keying keying,
      Effect effect) {}

  /** Lets commits land late, and checks what must hold at every moment. */
  void afterStep(Commands.World world);

  /** Drops the outputs that a replay alone cannot put right. */
  void dropOutputs(boolean wasRestored);

  void checkEachTransactionIsWholeAndThereOnce(TransactionLog log, long newestVersion);

  /** The content of each output. */
  Map<String, Object> held(TransactionLog log);

  /** What {@link #held} gives after one run without faults over these transactions. */
  Map<String, Object> afterACleanRun(List<NumberRange> transactions, long version);
}
