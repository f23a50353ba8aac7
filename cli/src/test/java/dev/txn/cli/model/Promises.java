package dev.txn.cli.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The promises that hold after every step. They are computed from the input alone, with none of the
 * engine's code.
 *
 * @param inputs every content that an input file has had, by its digest
 */
record Promises(Snapshot seen, Map<String, List<Event>> inputs) {

  void requireAll() {
    if (seen.isBetweenRepairs()) {
      seen.with(Status.COMMITTED, Status.SKIPPED).stream()
          .filter(each -> has(each, "all"))
          .forEach(this::eachRecordHasOneFate);
      noRecordOrKeyArrivesTwice();
      outputsHoldTheSameRecords();
    }
  }

  /** Each record was given to SQL, rejected, or dropped as a duplicate, and only one of these. */
  private void eachRecordHasOneFate(Transaction transaction) {
    long txid = transaction.txid();
    Settings settings = seen.readWith().get(txid);
    List<Event> events = eventsOf(transaction);
    Set<Integer> given = seen.rowsOf(txid).keySet();
    List<Event> rejected =
        seen.rejects().get(txid).stream().map(line -> events.get(line.intValue() - 1)).toList();
    List<Event> dropped =
        events.stream()
            .filter(event -> !given.contains(event.id()) && !rejected.contains(event))
            .toList();
    assertThat(rejected)
        .as("one fate: rejected and also given to SQL, in %d", txid)
        .noneMatch(event -> given.contains(event.id()));
    assertThat(events.stream().map(Event::id))
        .as("one fate: the rows of %d are of its input", txid)
        .containsAll(given);
    assertThat(rejected)
        .as("one fate: the rejects of %d", txid)
        .isEqualTo(events.stream().filter(settings::rejects).toList());
    assertThat(dropped)
        .as("one fate: neither given to SQL nor rejected, in %d", txid)
        .hasSize((int) transaction.requirePrepared().input().duplicates());
    for (Event duplicate : dropped) {
      assertThat(inputs.values().stream().flatMap(List::stream))
          .as("one fate: %s is dropped, but repeats no key", duplicate)
          .anyMatch(
              other ->
                  other.id() != duplicate.id()
                      && other
                          .valueOf(settings.dedupe())
                          .equals(duplicate.valueOf(settings.dedupe())));
    }
  }

  private void noRecordOrKeyArrivesTwice() {
    assertThat(seen.files().values().stream().flatMap(rows -> rows.keySet().stream()))
        .as("once: the ids")
        .doesNotHaveDuplicates();
    List<String> keys = new ArrayList<>();
    for (Transaction each : seen.with(Status.COMMITTED)) {
      String column = seen.readWith().get(each.txid()).dedupe();
      if (has(each, "all") && !column.isEmpty()) {
        givenIn(each).forEach(event -> keys.add(column + " = " + event.valueOf(column)));
      }
    }
    assertThat(keys).as("once: the dedupe keys").doesNotHaveDuplicates();
  }

  private void outputsHoldTheSameRecords() {
    Map<String, BigInteger> counted = new HashMap<>();
    boolean areTotalsKnown = true;
    for (Transaction each : seen.with(Status.COMMITTED, Status.SKIPPED)) {

      if (has(each, "all") && has(each, "totals")) {
        givenIn(each)
            .forEach(
                event ->
                    counted.merge(
                        event.k(), BigInteger.ONE.shiftLeft(event.id()), BigInteger::add));
      } else {
        areTotalsKnown &= each.shareOf("totals").filter(OutputShare::delivered).isEmpty();
      }
    }
    if (areTotalsKnown) {
      assertThat(
              seen.totals().entrySet().stream()
                  .collect(Collectors.toMap(Map.Entry::getKey, total -> total.getValue().ids())))
          .as("same records: in the totals")
          .isEqualTo(counted);
    }
    seen.with(Status.RETRACTED)
        .forEach(
            each ->
                assertThat(seen.rowsOf(each.txid()))
                    .as("same records: the retracted %d", each.txid())
                    .isEmpty());
  }

  /**
   * The outputs and the rejects are what one run with these settings makes of the finished
   * transactions' input.
   */
  void requireCleanRun(Settings settings) {
    Map<Long, Map<Integer, Long>> all = new TreeMap<>();

    Map<String, Snapshot.Total> totals = new HashMap<>();
    Set<String> keys = new HashSet<>();
    for (Transaction each : seen.with(Status.COMMITTED, Status.SKIPPED)) {
      List<Long> rejects = new ArrayList<>();
      List<Event> events = eventsOf(each);
      for (Event event : events) {
        if (settings.rejects(event)) {
          rejects.add(events.indexOf(event) + 1L);
        } else if (settings.dedupe().isEmpty() || keys.add(event.valueOf(settings.dedupe()))) {
          long n = event.n() * settings.factor();
          all.computeIfAbsent(each.txid(), txid -> new TreeMap<>()).put(event.id(), n);
          totals.merge(event.k(), Snapshot.Total.of(event.id(), n), Snapshot.Total::plus);
        }
      }
      assertThat(seen.rejects().get(each.txid()))
          .as("clean run: the rejects of %d", each.txid())
          .isEqualTo(rejects);
    }
    assertThat(seen.files()).as("clean run: the files").isEqualTo(all);
    assertThat(seen.totals()).as("clean run: the totals").isEqualTo(totals);
  }

  /** Whether some output is known to hold another version of an input than the log. */
  boolean hasOutdatedOutput() {
    return seen.with(Status.COMMITTED, Status.SKIPPED).stream()
        .flatMap(each -> each.outputShares().stream())
        .anyMatch(OutputShare::holdsOutdatedRows);
  }

  List<Event> eventsOf(Transaction transaction) {
    return inputs.get(transaction.requirePrepared().input().parts().get(0).digest());
  }

  private Stream<Event> givenIn(Transaction transaction) {
    return eventsOf(transaction).stream()
        .filter(event -> seen.rowsOf(transaction.txid()).containsKey(event.id()));
  }

  private static boolean has(Transaction transaction, String output) {
    return transaction
        .shareOf(output)
        .filter(share -> share.delivered() && !share.outdated())
        .isPresent();
  }
}
