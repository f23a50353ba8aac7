package dev.txn.engine.delivery;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Mark;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes one commit, by a compare-and-set on each mark: to one output, or to several of one group. A
 * destination that shows its new mark already is left out, and its rows are not read.
 */
public final class AtomicDelivery {
  private AtomicDelivery() {}

  /** What one output gets. */
  public record Part(
      Destination destination,
      OutputState state,
      long txid,
      Mark mark,
      StagedRows rows,
      Intent.Action action) {}

  /**
   * Splits parts into those that are committed together, in the order of each commit's first part.
   */
  public static List<List<Part>> byGroup(List<Part> parts) {
    Map<Object, List<Part>> groups = new LinkedHashMap<>();
    parts.forEach(
        part ->
            groups
                .computeIfAbsent(
                    requireNonNullElse(part.destination().group(), part.destination()),
                    absent -> new ArrayList<>())
                .add(part));
    return List.copyOf(groups.values());
  }

  public static void deliver(List<Part> parts) {
    if (!parts.get(0).destination().holdsMark()) {
      commit(parts);
      return;
    }
    for (List<Part> owed = owed(parts); !owed.isEmpty(); owed = owed(owed)) {
      try {
        commit(owed);
        owed.forEach(part -> part.destination().noteCommitted(part.mark()));
      } catch (TxnException e) {
        // This commit may have landed despite the error, or an earlier doubtful commit may have.
        boolean hasMoved = false;
        for (Part part : owed) {
          hasMoved |= part.destination().markHasMoved(e);
        }
        if (!hasMoved) {
          throw e;
        }
      }
    }
  }

  private static List<Part> owed(List<Part> parts) {
    return parts.stream()
        .filter(part -> !part.destination().shows(part.mark(), part.state()))
        .toList();
  }

  private static void commit(List<Part> parts) {
    Destination first = parts.get(0).destination();
    CommitGroup<?> group = first.group();
    if (group == null) {
      first.commit(parts.get(0));
      return;
    }
    List<CommitGroup.Change> changes =
        parts.stream().map(part -> part.destination().changeOf(part)).toList();
    try {
      group.apply(changes);
    } catch (IOException | RuntimeException e) {
      throw Failures.withPlace(
          "output \""
              + (parts.size() == 1 ? first.name() : Template.declaredName(first.name()))
              + "\"",
          Failures.classify(e, Fault.OUTCOME_UNKNOWN));
    }
  }
}
