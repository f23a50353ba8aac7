package dev.txn.cli.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One seeded sequence of what users and machines do to a {@link Mirror}, through the real command.
 */
final class StreamSequence {
  private final Path folder;
  private final Random random;
  private final Function<String[], Sequence.Exit> command;
  private final Map<String, Integer> counts;
  private final List<String> story = new ArrayList<>();
  private final Map<String, List<Mirror.Row>> files = new TreeMap<>();
  private Mirror settings;
  private List<Transaction> transactions = List.of();
  private Optional<Long> unfinished = Optional.empty();
  private int placesLeft;
  private boolean hasBackup;

  /** Whether all that is finished was made with today's settings, and no output lacks any of it. */
  private boolean isClean = true;

  StreamSequence(
      long seed,
      Path folder,
      Function<String[], Sequence.Exit> command,
      Map<String, Integer> counts) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.folder = folder;
    this.command = command;
    this.counts = counts;
  }

  void play() throws IOException {
    FallibleOutput.HOOKS.put(
        folder,
        isWriter -> {
          if (isWriter && --placesLeft == 0) {
            count("kills");
            throw new Sequence.Kill();
          }
        });
    try {
      use(Mirror.any(random));
      addFile("log");
      addFile("x");
      addInputAndRun();
      for (int left = random.nextInt(2, 6); left > 0; left--) {
        takeStep();
      }
      mend();
      assertThat(
              live().stream()
                  .flatMap(each -> each.requirePrepared().input().parts().stream())
                  .map(BatchInput.Part::name))
          .as("every file is read once")
          .containsExactlyInAnyOrderElementsOf(files.keySet());
      expect(txn("verify"), 0);
      // The rows that were overwritten or replaced must be right too.
      if (!expect(txn("rewind --yes --to " + (pick(live()).txid() - 1)), 0)
          .said()
          .contains("puts them right")) {
        observe();
      }
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(e.getMessage() + "\nafter:\n  " + String.join("\n  ", story), e);
    } finally {
      FallibleOutput.HOOKS.remove(folder);
    }
  }

  private void takeStep() throws IOException {
    if (unfinished.isPresent() && random.nextBoolean()) {
      isClean = false;
      change("skip --yes --txid " + unfinished.get());
      return;
    }
    switch (live().isEmpty() ? 0 : random.nextInt(11)) {
      case 0, 1, 2 -> addInputAndRun();
      case 3, 4 -> {
        isClean = false;
        use(settings.edited(random));
      }
      case 5, 6 -> mayBeKilled("replay --yes --txid " + pick(live()).txid() + "..");
      case 7 -> mayBeKilled("rewind --yes --to " + (pick(live()).txid() - 1));
      case 8 -> correctFile();
      default -> backUpOrRestore();
    }
  }

  private void use(Mirror changed) throws IOException {
    story.add(changed.toString());
    settings = changed;
    Files.writeString(folder.resolve("pipeline.yaml"), changed.yaml());
  }

  private void addInputAndRun() throws IOException {
    for (int left = 1 + random.nextInt(2); left > 0; left--) {
      addFile(pick(Mirror.STREAMS));
    }
    mayBeKilled("run");
  }

  /** An export often equals an earlier one. */
  private void addFile(String stream) throws IOException {
    List<String> earlier =
        files.keySet().stream().filter(name -> name.startsWith("in/" + stream)).toList();
    write(
        "in/" + stream + "/" + (100 + files.size()),
        earlier.isEmpty() || random.nextBoolean() ? anyRows() : files.get(pick(earlier)));
  }

  private List<Mirror.Row> anyRows() {
    return Stream.generate(() -> Mirror.Row.any(random)).limit(1 + random.nextInt(4)).toList();
  }

  private void write(String name, List<Mirror.Row> rows) throws IOException {
    String content = rows.stream().map(Mirror.Row::line).collect(joining());
    story.add(name + ": " + content.replace('\n', ' '));
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), content);
    files.put(name, rows);
  }

  /** Changes a file and takes the change, or puts the file back if that is refused. */
  private void correctFile() throws IOException {
    if (unfinished.isPresent()) {
      return;
    }
    Transaction transaction = pick(live());
    String name = pick(transaction.requirePrepared().input().parts()).name();
    List<Mirror.Row> before = files.get(name);
    write(name, anyRows());
    boolean mayHaveOldSettings = !isClean;
    hasBackup = false;
    isClean = false;
    Sequence.Exit exit =
        txn("replay --yes --accept-changed --redo-later --txid " + transaction.txid());
    if (exit.said().contains("was left out since it equals")
        || exit.said().contains("on top of the retracted")
        || exit.said().contains("must undo and redo")
        || (mayHaveOldSettings && exit.said().contains("no longer gives the rows"))) {
      write(name, before);
    } else {
      expect(exit, 0);
      count("corrections");
    }
    observe();
  }

  private void backUpOrRestore() throws IOException {
    if (!hasBackup) {
      Folders.delete(folder.resolve("backup"));
      expect(txn("backup --to backup"), 0);
      hasBackup = true;
      addInputAndRun();
      return;
    }
    hasBackup = false;
    isClean = false;
    expect(txn("restore --yes --from backup"), 0);
    Sequence.Exit run = expect(txn("run"), 0, 4);
    for (int tries = 0; run.code() == 4; tries++) {
      assertThat(tries).as("adoptions").isLessThan(Mirror.STREAMS.size());
      boolean announcesReport =
          expect(txn("adopt --yes --remove-extra"), 0).said().contains("after the backup.");
      // A complete batch in this run may mend the output, which ends the report.
      run = announcesReport ? expect(txn("run"), 0, 3, 4) : expect(txn("run"), 0, 4);
    }
    if (run.code() == 3) {
      assertThat(run.said()).contains("a repair came after the backup");
      count("reports of a repair after the backup");
    }
    // Only this also undoes what a replay has done since the backup.
    expect(txn("rewind --yes --to 0"), 0);
    mend();
  }

  /** Does what the manual says for outputs that are to equal a clean run's. */
  private void mend() throws IOException {
    change("run");
    if (!isClean) {
      isClean = true;
      change("replay --yes --txid 1..");
    }
  }

  private void mayBeKilled(String arguments) throws IOException {
    placesLeft = random.nextInt(3) == 0 ? 1 + random.nextInt(4) : 0;
    change(arguments);
  }

  private void change(String arguments) throws IOException {
    Sequence.Exit exit = txn(arguments);
    placesLeft = 0;
    if (isClean || !exit.said().contains("on top of the retracted")) {
      expect(exit, 0, 137);
    }
    observe();
  }

  private void observe() throws IOException {
    try (TransactionLog log = new StateFolder(folder.resolve(".txn/p")).openForReading()) {
      transactions = log.transactionsFrom(1).toList();
      unfinished =
          log.stepsLeft()
              .findFirst()
              .map(Intent.Step::txid)
              .or(() -> log.find(log.totals().oldestUnfinished()).map(Transaction::txid));
      if (isClean && unfinished.isEmpty()) {
        for (String stream : Mirror.STREAMS) {
          assertThat(
                  Map.<String, Object>of(
                      "lake",
                      rowsInLake(stream),
                      "kept",
                      rowsInState(log, "kept/" + stream),
                      "gone",
                      rowsInState(log, "gone/" + stream)))
              .as("the outputs of %s", stream)
              .isEqualTo(settings.outputsAfter(stream, batchesOf(stream)));
        }
        count("comparisons with a clean run");
      }
    }
  }

  private List<Mirror.Batch> batchesOf(String stream) {
    List<Mirror.Batch> batches = new ArrayList<>();
    for (Transaction each : live()) {
      BatchInput input = each.requirePrepared().input();
      input.stream(stream, false)
          .ifPresent(
              own -> {
                List<Mirror.Row> rows =
                    input.of(own).parts().stream()
                        .flatMap(part -> files.get(part.name()).stream())
                        .toList();
                if (own.repeats() != null) {
                  count("repeats");
                  assertThat(batches)
                      .as("what %d repeats", each.txid())
                      .anyMatch(earlier -> earlier.rows().equals(rows));
                }
                batches.add(new Mirror.Batch(rows, own.repeats() != null));
              });
    }
    return batches;
  }

  private List<String> rowsInLake(String stream) throws IOException {
    List<String> rows = new ArrayList<>();
    for (Path file :
        Folders.list(folder.resolve("lake/" + stream)).stream()
            .filter(Files::isRegularFile)
            .toList()) {
      Files.readAllLines(file).stream()
          .map(InFolder::parse)
          .forEach(row -> rows.add(row.get("id") + "=" + row.get("n")));
    }
    return rows.stream().sorted().toList();
  }

  /** A row is id, n, op and perhaps the time at which it was deleted. */
  private static Map<Integer, Mirror.Held> rowsInState(TransactionLog log, String output) {
    Map<Integer, Mirror.Held> rows = new TreeMap<>();
    log.tables()
        .find(output)
        .ifPresent(
            table ->
                log.tables()
                    .forEachRow(
                        table,
                        bytes -> {
                          JsonNode row = Json.read(bytes, JsonNode.class);
                          rows.put(
                              row.get(0).asInt(),
                              new Mirror.Held(row.get(1).asLong(), row.hasNonNull(3)));
                        }));
    return rows;
  }

  private List<Transaction> live() {
    return transactions.stream()
        .filter(each -> each.status() == Status.COMMITTED || each.status() == Status.SKIPPED)
        .toList();
  }

  private Sequence.Exit txn(String arguments) {
    count(arguments.split(" ", 2)[0]);
    Sequence.Exit exit;
    try {
      exit = command.apply(arguments.split(" "));
    } catch (Sequence.Kill kill) {
      exit = new Sequence.Exit(137, "");
    }
    story.add(
        "txn "
            + arguments
            + " -> "
            + exit.code()
            + " "
            + exit.said().strip().replace("\n", "\n      "));
    return exit;
  }

  private static Sequence.Exit expect(Sequence.Exit exit, int... codes) {
    assertThat(codes).as("the exit code after: %s", exit.said()).contains(exit.code());
    return exit;
  }

  private <T> T pick(List<T> among) {
    return among.get(random.nextInt(among.size()));
  }

  private void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }
}
