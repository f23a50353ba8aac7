package dev.txn.engine.loop;

import static java.util.Objects.requireNonNull;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.process.AttemptOutcome;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds how the columns of a batch's streams differ from those that the log has, so that a run can
 * say so.
 */
record ColumnChanges(List<String> notes, List<String> warnings) {
  /** Call it before the batch is prepared, which stores the new columns. */
  static ColumnChanges of(AttemptOutcome.Staged staged, LogReader log) {
    ColumnChanges changes = new ColumnChanges(new ArrayList<>(), new ArrayList<>());
    for (StreamInput stream : staged.input().streams()) {
      String before = log.stream(stream.name()).map(StreamState::columns).orElse(stream.columns());
      if (!stream.name().isEmpty() && !stream.isResync() && !before.equals(stream.columns())) {
        changes.compare(
            "stream \"" + stream.name() + "\" ",
            log.columns(before),
            requireNonNull(staged.streams().columns().get(stream.columns())));
      }
    }
    return changes;
  }

  private void compare(String subject, List<Column> before, List<Column> now) {
    Map<String, ColumnType> left = new LinkedHashMap<>();
    before.forEach(column -> left.put(column.name(), column.type()));
    for (Column column : before.isEmpty() ? List.<Column>of() : now) {
      ColumnType old = left.remove(column.name());
      if (old == null) {
        notes.add(subject + "has the new column \"" + column.name() + "\" (" + column.type() + ")");
      } else if (!old.equals(column.type())) {
        notes.add(
            subject
                + "now has \""
                + column.name()
                + "\" as "
                + column.type()
                + ", and had it as "
                + old);
      }
    }
    left.keySet()
        .forEach(
            name ->
                warnings.add(
                    subject
                        + "no longer has the column \""
                        + name
                        + "\", so the rows that it writes from now on lack it"));
  }
}
