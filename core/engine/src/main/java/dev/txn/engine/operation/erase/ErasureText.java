package dev.txn.engine.operation.erase;

import static java.util.stream.Collectors.joining;

import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.support.Txids;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Words what a planned erasure will do. No sentence has one of the values. */
record ErasureText(
    InputSearch search, List<Intent.Step> steps, boolean dropsUndo, boolean hasIceberg) {
  /** What the user is asked to agree to. It includes the {@code notes}. */
  List<String> consequences(List<String> notes) {
    List<String> lines = new ArrayList<>();
    lines.add(
        search.records() == 0
            ? "The input that can be read has no such record."
            : "The input has "
                + search.records()
                + " such "
                + (search.records() == 1 ? "record" : "records")
                + (search.affected().isEmpty()
                    ? ""
                    : ", in "
                        + Txids.describe(
                            search.affected().stream().map(Transaction::txid).toList()))
                + ".");
    if (!steps.isEmpty()) {
      lines.add(
          steps.stream()
              .map(Intent.Step::output)
              .distinct()
              .collect(joining(", ", "Rows will be replaced in: ", ".")));
    }
    lines.addAll(notes);
    if (hasIceberg) {
      lines.add("Iceberg tables lose their old snapshots.");
    }
    lines.add("All later input with these values is left out. None of this can be undone.");
    return lines;
  }

  /** The log has only digests of the settings that read the input, so a replay takes today's. */
  Optional<String> changedSettings(TransactionLog log, Definition today) {
    List<Long> changed =
        steps.stream()
            .map(Intent.Step::txid)
            .distinct()
            .sorted()
            .filter(txid -> !search.unread().contains(txid))
            .filter(
                txid ->
                    !log.definition(log.get(txid).requirePrepared().definition()).feedsSqlAs(today))
            .toList();
    return changed.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "The settings that read the input have changed since "
                + Txids.describe(changed)
                + ", so other people's rows there may change too.");
  }

  /** The ways in which this erasure does more, or less, than leave the person's records out. */
  List<String> sideEffects(
      List<OutputEraser> outputs, Set<Long> withTodaysSql, Set<Long> keptToDrop) {
    List<String> lines = new ArrayList<>();
    if (!search.unread().isEmpty()) {
      lines.add(
          "The input or the undo of "
              + Txids.describe(search.unread())
              + " is gone, so there rows go by the outputs' own columns.");
    }
    if (!withTodaysSql.isEmpty()) {
      lines.add(
          "The pipeline has changed too much to run the SQL of "
              + Txids.describe(withTodaysSql)
              + " again, so today's takes its place.");
    }
    if (!keptToDrop.isEmpty()) {
      lines.add(
          "The records cannot be cut out of the kept input of "
              + Txids.describe(keptToDrop)
              + ", so that is deleted.");
    }
    if (dropsUndo) {
      lines.add(
          "Keyed outputs that have the column lose those keys. All undo is deleted, so what is"
              + " merged or replaced by now cannot be rewound.");
    }
    Set<String> redone = steps.stream().map(Intent.Step::output).collect(Collectors.toSet());
    for (OutputEraser output : outputs) {
      if ((dropsUndo || redone.contains(output.name())) && output.sharesKeys()) {
        lines.add(
            "Output \""
                + output.name()
                + "\" is not keyed by this column. "
                + (dropsUndo
                    ? "A deleted key may not get back the row that someone else's earlier record"
                        + " gave it."
                    : "A key gets back its earlier row, so if the person once had another value,"
                        + " erase that too."));
      }
    }
    return lines;
  }
}
