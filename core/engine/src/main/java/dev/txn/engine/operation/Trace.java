package dev.txn.engine.operation;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Encoding;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.StagedFile;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Place;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.protocol.Conditions;
import dev.txn.engine.sql.AdHocSql;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Failures;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * {@code txn trace}: finds the transaction, the file and the line of past records. It changes
 * nothing, and works beside a writer.
 */
public final class Trace {
  private Trace() {}

  /** Writes each good record that meets {@code condition} to {@code out}, after its origin. */
  public static void execute(
      Pipeline pipeline,
      Host host,
      Selection selection,
      String condition,
      Encoding encoding,
      OutputStream out) {
    host.masking(
        pipeline,
        () -> {
          Target.existing(pipeline.state());

          String sql =
              "select txid() as txid, _file, _line, * exclude (_file, _line) from batch where "
                  + condition;
          Transform search =
              pipeline
                  .transform()
                  .only(
                      new Query("the condition", "--where", sql, sql, Place.START),
                      Encoding.PARQUET)
                  .overEveryRecord();
          try (TransactionLog log = requireNonNull(Rehearsal.openIfAny(pipeline));
              Rehearsal rehearsal =
                  new Rehearsal(
                      pipeline.withTransform(search).withPolicy(pipeline.policy().rejectingAll()),
                      host,
                      log)) {
            List<Column> columns = pipeline.source().columns().inUse(log.learnedColumns());
            SqlEngine.problems(search.withColumns(columns)).stream()
                .findFirst()
                .ifPresent(
                    problem -> {
                      throw new TxnException(
                          Fault.WRONG_USAGE,
                          problem.message(),
                          "write a condition in SQL, such as \"id = 42\", over: "
                              + columns.stream().map(Column::name).collect(joining(", ")));
                    });
            List<Path> found =
                search(rehearsal, selection.in(log), columns, host.conditionsFor(pipeline));
            if (found.isEmpty()) {
              host.listener()
                  .note(
                      "no record meets the condition. Bad records are in: txn query 'from"
                          + " rejects'");
              return true;
            }
            Path result = rehearsal.scratch().root().resolve("result");
            try (SqlEngine engine =
                    new SqlEngine(pipeline.policy().memory(), rehearsal.scratch().spillFolder());
                AdHocSql session = engine.openAdHoc(host.stopRequested())) {
              session.addParquet("found", found);
              session.write("from found", encoding, result, "narrow the search with --txid");
            }
            return Files.copy(result, out);
          }
        });
  }

  private static List<Path> search(
      Rehearsal rehearsal,
      List<Selection.Chosen> chosen,
      List<Column> columns,
      Conditions conditions) {
    List<Path> found = new ArrayList<>();
    List<Long> beyondReach = new ArrayList<>();
    for (Selection.Chosen each : chosen) {
      try {
        if (each.transaction().prepared() != null
            && each.transaction().status() != Status.RETRACTED) {
          Outcome.Staged staged = rehearsal.stage(each.transaction(), columns, pins -> pins);
          List<StagedFile> files = staged.outputs().get(0).files();
          files.forEach(file -> found.add(file.in(staged.order().folder()).path()));
          if (files.isEmpty()) {
            rehearsal.discard(staged);
          }
        }
      } catch (TxnException e) {
        if (e.fault() != Fault.SOURCE_CHANGED) {
          throw Failures.at("transaction " + each.transaction().txid(), e);
        }
        beyondReach.add(each.transaction().txid());
      }
    }
    if (!beyondReach.isEmpty()) {
      conditions.warn(
          (beyondReach.size() == 1
                  ? "transaction " + beyondReach.get(0) + " was"
                  : beyondReach.size()
                      + " transactions from "
                      + beyondReach.get(0)
                      + " to "
                      + beyondReach.get(beyondReach.size() - 1)
                      + " were")
              + " not searched, since neither the source nor a kept copy has the input");
    }
    return found;
  }
}
