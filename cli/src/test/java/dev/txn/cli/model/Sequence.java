package dev.txn.cli.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One seeded sequence of what users and machines do to a pipeline, through the real command. */
public final class Sequence {
  private static final int FEWEST_STEPS = 2;
  private static final int MOST_STEPS = 5;

  private final Path folder;
  private final Random random;
  private final Function<String[], Exit> command;
  private final Map<String, Integer> counts;
  private final List<String> story = new ArrayList<>();
  private final Map<String, List<Event>> inputs = new HashMap<>();
  private final Map<String, List<Event>> files = new TreeMap<>();
  private Settings settings;
  private Snapshot seen;
  private int lastId;
  private Path backup;

  /** Whether all that is finished was made with today's settings, and no output lacks any of it. */
  private boolean isClean = true;

  /** What happens at the Nth place that a writer or a reader comes to. */
  private Runnable interruption;

  private boolean interruptsWriter;
  private int placesLeft;

  /** How a command ended. */
  public record Exit(int code, String said) {}

  /**
   * Ends a command where it stands. As an error, it passes every handler that would store a failure
   * or try again.
   */
  static final class Kill extends Error {
    private static final long serialVersionUID = 1;
  }

  /**
   * {@code command} runs txn in {@code folder}. The sequence adds what it has done to {@code
   * counts}.
   */
  public Sequence(
      long seed, Path folder, Function<String[], Exit> command, Map<String, Integer> counts) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.folder = folder;
    this.command = command;
    this.counts = counts;
  }

  /** The jar that {@code TXN_PLUGIN_PATH} must name. */
  public static Path writePluginJar(Path folder) throws IOException {
    return FallibleOutput.register(folder);
  }

  public void play() throws IOException {
    FallibleOutput.HOOKS.put(folder, this::reach);
    try {
      use(Settings.any(random));
      addInput();
      addInput();
      run();
      for (int left = random.nextInt(FEWEST_STEPS, MOST_STEPS + 1); left > 0; left--) {
        takeStep();
      }
      mend();
      assertThat(seen.with(Status.COMMITTED, Status.SKIPPED).stream().map(promises()::eventsOf))
          .as("every file is read once")
          .containsExactlyInAnyOrderElementsOf(files.values());
      expect(txn("verify"), 0);
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(e.getMessage() + "\nafter:\n  " + String.join("\n  ", story), e);
    } finally {
      FallibleOutput.HOOKS.remove(folder);
    }
  }

  private void takeStep() throws IOException {
    if (random.nextInt(3) == 0
        && (seen.repairAt().isPresent() || !seen.with(Status.PLANNED, Status.PREPARED).isEmpty())) {
      skip();
      return;
    }
    switch (random.nextInt(15)) {
      case 0, 1, 2 -> {
        addInput();
        run();
      }
      case 4, 5, 6 -> edit();
      case 7, 8, 9 -> replay();
      case 10 -> correctFile();
      case 11 -> rewind();
      case 12, 13 -> backUpOrRestore();
      default -> look();
    }
  }

  /**
   * An edit matters most to a transaction that is prepared, so there the next run follows at once.
   */
  private void edit() throws IOException {
    use(settings.edited(random));
    if (!seen.with(Status.PREPARED).isEmpty()) {
      addInput();
      run();
    }
  }

  private void use(Settings changed) throws IOException {
    story.add(changed.toString());
    isClean &= changed.equals(settings) || seen == null;
    settings = changed;
    Files.writeString(folder.resolve("pipeline.yaml"), settings.yaml());
  }

  private void addInput() throws IOException {
    List<Event> events =
        new ArrayList<>(
            IntStream.range(0, 2 + random.nextInt(3))
                .mapToObj(i -> Event.any(++lastId, random))
                .toList());
    if (random.nextInt(3) > 0) {
      // Either choice of types then rejects one record, so that counts cannot tell the two apart.
      events.set(0, events.get(0).withLetterIn("a"));
      events.set(1, events.get(1).withLetterIn("b"));
    }
    write("in/" + (100 + files.size()), events);
  }

  private void write(String name, List<Event> events) throws IOException {
    String content = events.stream().map(Event::line).collect(joining());
    story.add(name + ": " + content.replace('\n', ' '));
    Files.createDirectories(folder.resolve("in"));
    Files.writeString(folder.resolve(name), content);
    files.put(name, events);
    HashValue128 hash = Hashing.xxh3_128().hashBytesTo128Bits(content.getBytes(UTF_8));
    inputs.put(
        "xxh128:%016x%016x"
            .formatted(hash.getMostSignificantBits(), hash.getLeastSignificantBits()),
        events);
  }

  private void run() throws IOException {
    mayInterruptWriter();
    change("run");
  }

  private void replay() throws IOException {
    List<Transaction> committed = seen.with(Status.COMMITTED);
    if (!committed.isEmpty()) {
      long first = pick(committed).txid();
      mayInterruptWriter();
      Exit exit =
          change(
              random.nextBoolean()
                  ? "replay --yes --txid " + first + ".."
                  : "replay --yes --redo-later --txid " + first + anyOutput());
      isClean &= exit.code() == 0;
    }
  }

  /** Changes a file and takes the change, since a run would otherwise end with 3 from then on. */
  private void correctFile() throws IOException {
    if (seen.with(Status.COMMITTED).isEmpty()
        || !seen.with(Status.PLANNED, Status.PREPARED).isEmpty()
        || !seen.isBetweenRepairs()) {
      return;
    }
    Transaction transaction = pick(seen.with(Status.COMMITTED));
    List<Event> events = new ArrayList<>(promises().eventsOf(transaction));
    events.set(0, Event.any(events.get(0).id(), random));
    write(transaction.requirePrepared().input().parts().get(0).name(), events);
    backup = null;
    isClean = false;
    String replay = "replay --yes --accept-changed --txid " + transaction.txid();
    if (change(replay + " --redo-later" + anyOutput()).code() == 2) {
      expect(change(replay + ".."), 0);
    }
    if (promises().hasOutdatedOutput()) {
      assertThat(expect(txn("verify"), 3).said()).contains("older version of the input");
      count("outdated outputs found by verify");
    }
  }

  private void rewind() throws IOException {
    List<Transaction> finished = seen.with(Status.COMMITTED, Status.SKIPPED);
    if (!finished.isEmpty()) {
      mayInterruptWriter();
      change("rewind --yes --to " + (pick(finished).txid() - 1));
    }
  }

  private void skip() throws IOException {
    Optional<Long> oldest =
        seen.repairAt()
            .or(
                () ->
                    seen.with(Status.PLANNED, Status.PREPARED).stream()
                        .map(Transaction::txid)
                        .findFirst());
    isClean = false;
    change("skip --yes --txid " + oldest.orElseThrow());
  }

  private void backUpOrRestore() throws IOException {
    if (backup == null) {
      backup = folder.resolve("backup-" + story.size());
      expect(txn("backup --to " + backup.getFileName()), 0);
      addInput();
      run();
      return;
    }
    isClean = false;
    expect(txn("restore --yes --from " + backup.getFileName()), 0);
    backup = null;
    seen = Snapshot.of(folder);
    keepDedupeOfPrepared();
    Exit checked = expect(txn("check"), 0, 4);
    expect(txn("run"), checked.code());
    if (checked.code() == 4) {
      if (expect(txn("adopt --yes --remove-extra"), 0).said().contains("after the backup.")) {
        assertThat(expect(txn("run"), 3).said()).contains("a repair came after the backup");
        expect(txn("adopt --yes"), 0);
      }
    }
    // Until then the outputs may have what a replay or a rewind did after the backup.
    mend();
  }

  /** Runs {@code check} or {@code verify}, and perhaps a whole writer while it is half way. */
  private void look() throws IOException {
    boolean isSound = isSound();
    keepDedupeOfPrepared();
    if (random.nextBoolean()) {
      String writer =
          random.nextBoolean() || seen.with(Status.COMMITTED).isEmpty()
              ? "run"
              : "rewind --yes --to 0";
      addInput();
      interrupt(
          false,
          () -> {
            count("writers beside a reader");
            expect(txn(writer), 0);
          });
    }
    if (random.nextBoolean()) {
      expect(txn("check"), 0);
    } else {
      expect(txn("verify"), isSound ? new int[] {0} : new int[] {0, 3});
    }
    interruption = null;
    observe();
  }

  /** Does what the manual says for outputs that are to equal a clean run's. */
  private void mend() throws IOException {
    seen = Snapshot.of(folder);
    keepDedupeOfPrepared();
    expect(txn("run"), 0);
    seen = Snapshot.of(folder);
    if (!isClean) {
      boolean hasUnread =
          seen.with(Status.SKIPPED).stream().anyMatch(each -> each.prepared() == null);
      expect(txn("replay --yes --txid 1.." + (hasUnread ? " --accept-changed" : "")), 0);
      isClean = true;
    }
    observe();
  }

  private void mayInterruptWriter() {

    boolean isSound = seen == null || isSound();
    switch (random.nextInt(8)) {
      case 0, 1 ->
          interrupt(
              true,
              () -> {
                count("kills");
                throw new Kill();
              });
      case 2 ->
          interrupt(
              true,
              () -> {
                count("failed commits");
                throw new TxnException(Fault.OUTCOME_UNKNOWN, "the output is out of order");
              });
      case 3 ->
          interrupt(
              true,
              () -> {
                count("readers beside a writer");
                // A replay to one output may leave the others behind, which verify is right to say.
                boolean mayDiffer = !isSound || story.get(story.size() - 1).contains("--output");
                expect(txn("verify"), mayDiffer ? new int[] {0, 3} : new int[] {0});
              });
      default -> interruption = null;
    }
  }

  private void interrupt(boolean inWriter, Runnable action) {
    interruptsWriter = inWriter;
    placesLeft = 1 + random.nextInt(inWriter ? 3 : 6);
    interruption = action;
  }

  private void reach(boolean isWriter) {
    if (interruption != null && isWriter == interruptsWriter && --placesLeft == 0) {
      Runnable action = interruption;
      interruption = null;
      action.run();
    }
  }

  /**
   * Runs a command that writes. It may be killed, fail at an output, or be refused for a reason
   * that the model knows.
   */
  private Exit change(String arguments) throws IOException {
    Exit exit = txn(arguments);
    interruption = null;
    if (exit.code() == 2 && exit.said().contains("\"dedupe\" has changed")) {
      assertThat(seen.readWith().values())
          .as("the settings in the log after: %s", exit.said())
          .anyMatch(then -> !then.dedupe().equals(settings.dedupe()));
      count("refusals of another dedupe key");
    } else if (exit.code() == 2 && exit.said().contains("as duplicates of it")) {
      assertThat(settings.dedupe()).as("the dedupe key after: %s", exit.said()).isEmpty();
    } else if (exit.code() != 137 && !exit.said().contains("the output is out of order")) {
      expect(exit, 0);
    }
    observe();
    return exit;
  }

  private void keepDedupeOfPrepared() throws IOException {
    for (Transaction prepared : seen.with(Status.PREPARED)) {
      use(settings.withDedupe(seen.readWith().get(prepared.txid()).dedupe()));
    }
  }

  private void observe() throws IOException {
    seen = Snapshot.of(folder);
    promises().requireAll();
    if (isClean && seen.isBetweenRepairs() && seen.with(Status.PREPARED).isEmpty()) {
      promises().requireCleanRun(settings);
      count("comparisons with a clean run");
    }
  }

  /**
   * Whether verify must find nothing. After an edit, staging a prepared transaction again may leave
   * an output behind.
   */
  private boolean isSound() {
    return seen.isBetweenRepairs()
        && !promises().hasOutdatedOutput()
        && (isClean || seen.with(Status.PREPARED).isEmpty());
  }

  private Promises promises() {
    return new Promises(seen, inputs);
  }

  private Exit txn(String arguments) {
    count(arguments.split(" ", 2)[0]);
    story.add("txn " + arguments);
    int line = story.size() - 1;
    Exit exit;
    try {
      exit = command.apply(arguments.split(" "));
    } catch (Kill kill) {
      exit = new Exit(137, "");
    }
    story.set(
        line,
        "txn "
            + arguments
            + " -> "
            + exit.code()
            + " "
            + exit.said().strip().replace("\n", "\n      "));
    return exit;
  }

  private static Exit expect(Exit exit, int... codes) {
    assertThat(codes).as("the exit code after: %s", exit.said()).contains(exit.code());
    return exit;
  }

  private String anyOutput() {
    return List.of("", "", "", " --output all", " --output totals").get(random.nextInt(5));
  }

  private <T> T pick(List<T> among) {
    return among.get(random.nextInt(among.size()));
  }

  private void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }
}
