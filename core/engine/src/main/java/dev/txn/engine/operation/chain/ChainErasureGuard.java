package dev.txn.engine.operation.chain;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.rows.Erasures;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Refuses upstream rows among which a reader could not find the people that it has erased. */
public final class ChainErasureGuard {
  private ChainErasureGuard() {}

  /** As a run would check, for a pipeline of any kind. */
  public static void check(Pipeline reader, TransactionLog log, CommandContext context) {
    if (reader.source().readsPipeline()) {
      try (Upstream upstream = Upstream.open(context, Upstream.settingsOf(reader)).orElse(null)) {
        if (upstream != null) {
          requireColumns(reader, log, upstream);
        }
      }
    }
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
    List<Erasures.Entry> own =
        log.erasureLog().all().entries().stream()
            .filter(entry -> !keptOutUpstream.containsAll(entry.hashes()))
            .toList();
    List<Upstream.Rows> newest = own.isEmpty() ? List.of() : upstream.newestRows();
    for (Erasures.Entry entry : own) {
      for (Upstream.Rows rows : newest) {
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
