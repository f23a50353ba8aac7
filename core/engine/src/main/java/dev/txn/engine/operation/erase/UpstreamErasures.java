package dev.txn.engine.operation.erase;

import dev.txn.api.sql.LocalSql;
import dev.txn.engine.operation.chain.Upstream;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.rows.Erasures;
import java.util.ArrayList;
import java.util.List;

/** Carries the erasures of a pipeline over to one that reads its output. */
public final class UpstreamErasures {
  private UpstreamErasures() {}

  /**
   * Returns the reader's erasures, with the erased values of each column that the upstream SQL
   * copies unchanged. A stream that may have had the person also gets an entry without a column, so
   * that its rows are reported where nothing can find the person in them.
   */
  public static Erasures of(Pipeline reader, WriteSession session, Upstream upstream) {
    Erasures own = session.log().erasureLog().all();
    Erasures theirs = upstream.log().erasureLog().all();
    boolean canShare = own.entries().isEmpty() || own.salt().equals(theirs.salt());
    List<Erasures.Entry> entries = new ArrayList<>();
    try (LocalSql sql = OutputEraser.openSql(reader, session)) {
      ErasedColumns columns =
          new ErasedColumns(upstream.target().pipeline(), upstream.log(), theirs, sql);
      upstream
          .newestTransactions()
          .forEach(
              (output, transaction) -> {
                List<String> streams =
                    reader.hasStreams()
                        ? List.of(Template.streamOf(output).orElse(output))
                        : List.of();
                if (columns.mayReach(output, transaction)) {
                  entries.add(new Erasures.Entry(List.of(), streams, List.of(), List.of()));
                }
                if (canShare) {
                  columns
                      .entriesIn(output, transaction)
                      .forEach(
                          (column, copied) ->
                              copied.forEach(
                                  entry ->
                                      entries.add(
                                          new Erasures.Entry(
                                              List.of(column),
                                              streams,
                                              entry.hashes(),
                                              entry.lengths()))));
                }
              });
    }
    return own.plus(new Erasures(theirs.salt(), entries));
  }
}
