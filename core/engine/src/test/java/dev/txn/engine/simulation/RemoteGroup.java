package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Committer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Commits to several tables in one step, which fails, or lands late, for all of them. */
final class RemoteGroup implements CommitGroup<Record> {
  @Override
  public Committer add(Record settings) {
    throw new AssertionError("the scene makes the tables");
  }

  @Override
  public void apply(List<Change> changes) throws IOException {
    assertThat(changes.stream().map(change -> change.delivery().txid()).distinct())
        .as("the txids of one commit")
        .hasSize(1);
    assertThat(changes.stream().map(Change::committer))
        .as("the tables of one commit")
        .doesNotHaveDuplicates();
    List<Remote.Write> writes = new ArrayList<>();
    for (Change change : changes) {
      Remote table = (Remote) change.committer();
      writes.add(
          new Remote.Write(
              table, change.delivery(), table.changeOf(change.action(), change.delivery())));
    }
    writes.get(0).table().write(writes);
  }
}
