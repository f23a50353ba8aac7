package dev.txn.engine.operation.erase;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.sql.LocalSql;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.operation.chain.Upstream;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.rows.Erasures;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

  /**
   * Throws if the upstream rows have lost the column of somebody who was erased only here. Nothing
   * would keep that person out.
   */
  public static void requireColumns(Pipeline reader, TransactionLog log, Upstream upstream) {
    Set<String> keptOutUpstream =
        upstream.log().erasureLog().all().entries().stream()
            .flatMap(entry -> entry.hashes().stream())
            .collect(Collectors.toSet());
    for (Erasures.Entry entry : log.erasureLog().all().entries()) {
      if (keptOutUpstream.containsAll(entry.hashes())) {
        continue;
      }
      for (Upstream.Rows rows : upstream.newestRows()) {
        String stream = reader.hasStreams() ? rows.stream() : "";
        if (entry.covers(stream) && hasLostColumn(reader, log, stream, rows, entry)) {
          throw new TxnException(
              ErrorCode.INCOMPATIBLE_CHANGE,
              upstream.label()
                  + " no longer has the column \""
                  + entry.names().get(0)
                  + "\", so it would bring erased records back",
              "nothing was changed. Declare that column here under its old name, with \"from\" for"
                  + " its new one. Or erase the same people upstream");
        }
      }
    }
  }

  private static boolean hasLostColumn(
      Pipeline reader,
      TransactionLog log,
      String stream,
      Upstream.Rows rows,
      Erasures.Entry entry) {
    ColumnRules rules =
        (stream.isEmpty() ? reader : reader.ofStream(stream, List.of())).source().columns();
    List<Column> read =
        stream.isEmpty()
            ? log.learnedColumns()
            : log.stream(stream).map(known -> log.columns(known.columns())).orElse(List.of());
    List<String> fields =
        Stream.concat(rules.declared().stream(), read.stream())
            .filter(entry::isFor)
            .flatMap(column -> Stream.concat(Stream.of(column.name()), column.from().stream()))
            .toList();
    return !fields.isEmpty()
        && rows.staged().columns().stream()
            .noneMatch(column -> fields.stream().anyMatch(column.name()::equalsIgnoreCase));
  }
}
