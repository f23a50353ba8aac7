package dev.txn.cli.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * What the log and the outputs hold between two commands.
 *
 * @param rejects the lines of each transaction's bad records
 * @param files what the output {@code all} has of each txid: n by id
 */
record Snapshot(
    List<Transaction> transactions,
    Map<Long, Settings> readWith,
    Map<Long, List<Long>> rejects,
    Map<Long, Map<Integer, Long>> files,
    Map<String, Total> totals,
    Optional<Long> repairAt,
    boolean isHalfChanged) {
  private static final Pattern TOTAL = Pattern.compile("\\[(.*),(\\d+),(\\d+)]");

  /** One row of the output {@code totals}. */
  record Total(long n, BigInteger ids) {
    static Total of(int id, long n) {
      return new Total(n, BigInteger.ONE.shiftLeft(id));
    }

    Total plus(Total other) {
      return new Total(n + other.n, ids.add(other.ids));
    }
  }

  static Snapshot of(Path folder) throws IOException {
    Map<Long, Map<Integer, Long>> files = rowsIn(folder.resolve("all"));
    StateFolder state = new StateFolder(folder.resolve(".txn/p"));
    if (!state.exists()) {
      return new Snapshot(List.of(), Map.of(), Map.of(), files, Map.of(), Optional.empty(), false);
    }
    try (TransactionLog log = state.openForReading()) {
      List<Transaction> transactions = log.transactionsFrom(1).toList();
      Map<Long, Settings> readWith = new HashMap<>();
      Map<Long, List<Long>> rejects = new HashMap<>();
      for (Transaction each : transactions) {
        if (each.prepared() != null) {
          readWith.put(
              each.txid(), Settings.storedIn(log.definition(each.prepared().definition())));
          rejects.put(each.txid(), log.rejects(each).map(Reject::line).toList());
        }
      }
      Map<String, Total> totals = new HashMap<>();
      log.tables()
          .find("totals")
          .ifPresent(
              table ->
                  log.tables()
                      .forEachRow(
                          table,
                          row -> {
                            Matcher values = TOTAL.matcher(new String(row, UTF_8));
                            assertThat(values.matches()).isTrue();
                            assertThat(
                                    totals.put(
                                        values.group(1),
                                        new Total(
                                            Long.parseLong(values.group(2)),
                                            new BigInteger(values.group(3)))))
                                .as("a second row for one key")
                                .isNull();
                          }));
      Optional<Long> repairAt = log.stepsLeft().findFirst().map(Intent.Step::txid);
      return new Snapshot(
          transactions,
          readWith,
          rejects,
          files,
          totals,
          repairAt,
          log.halfChangedFrom().isPresent());
    }
  }

  List<Transaction> with(Status... wanted) {
    return transactions.stream().filter(each -> List.of(wanted).contains(each.status())).toList();
  }

  Map<Integer, Long> rowsOf(long txid) {
    return files.getOrDefault(txid, Map.of());
  }

  boolean isBetweenRepairs() {
    return repairAt.isEmpty() && !isHalfChanged;
  }

  private static Map<Long, Map<Integer, Long>> rowsIn(Path output) throws IOException {
    Map<Long, Map<Integer, Long>> byTxid = new TreeMap<>();
    for (Path file : Folders.list(output)) {
      String name = file.getFileName().toString();
      if (!name.startsWith(".")) {
        Map<Integer, Long> rows =
            byTxid.computeIfAbsent(
                Long.parseLong(name.replaceAll("\\D", "")), txid -> new TreeMap<>());
        for (String line : Files.readAllLines(file)) {
          JsonNode row = Json.read(line.getBytes(UTF_8), JsonNode.class);
          assertThat(rows.put(row.get("id").asInt(), row.get("n").asLong()))
              .as("a row twice in %s", name)
              .isNull();
        }
      }
    }
    return byTxid;
  }
}
