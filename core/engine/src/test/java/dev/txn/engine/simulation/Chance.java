package dev.txn.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.engine.support.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Random;
import java.util.UUID;

/**
 * The seed, the clock and the faults of one simulation. Every call across a seam is a {@link
 * #step}.
 */
final class Chance implements Ticker {
  final Random random;
  final Map<String, Integer> faultsMet;
  private final Deque<String> trail = new ArrayDeque<>();
  private Runnable afterEveryStep = () -> {};
  private Duration elapsed = Duration.ZERO;
  private double faultRate;
  private boolean dead;
  private boolean stopRequested;
  private int steps;

  /** The death of the process. It is an Error, so no code of the engine can catch it. */
  static final class Crash extends Error {
    private static final long serialVersionUID = 1;
  }

  Chance(long seed, Map<String, Integer> faultsMet) {
    this.random = new Random(seed * 0x9E3779B97F4A7C15L);
    this.faultsMet = faultsMet;
    relapse();
  }

  void afterEveryStep(Runnable checks) {
    afterEveryStep = checks;
  }

  void newProcess() {
    dead = false;
    stopRequested = false;
    steps = 0;
    trail.add("--- start");
  }

  void heal() {
    faultRate = 0;
  }

  void relapse() {
    faultRate = 0.002 + 0.03 * random.nextDouble();
  }

  /** Counts something that the simulation has to reach, or else it proves nothing about it. */
  void met(String event) {
    faultsMet.merge(event, 1, Integer::sum);
    trail.add("[" + event + "]");
  }

  /** Checks the promises, and then perhaps kills the process or asks it to stop. */
  void step(String name) {
    if (dead) {
      throw new Crash();
    }
    trail.add(name);
    while (trail.size() > 40) {
      trail.remove();
    }
    assertThat(++steps).as("steps in one run").isLessThan(100_000);
    afterEveryStep.run();
    stopRequested |= random.nextDouble() < faultRate / 10;
    if (random.nextDouble() < faultRate / 2) {
      faultsMet.merge("crash " + name, 1, Integer::sum);
      dead = true;
      throw new Crash();
    }
  }

  boolean strikes(String fault) {
    boolean strikes = random.nextDouble() < 2 * faultRate;
    if (strikes) {
      faultsMet.merge(fault, 1, Integer::sum);
      trail.add("!" + fault);
    }
    return strikes;
  }

  boolean isStopRequested() {
    return stopRequested;
  }

  UUID id() {
    return new UUID(random.nextLong(), random.nextLong());
  }

  /** Whether a commit or a write to the log has just been made. */
  boolean hasJustWritten() {
    return trail.getLast().startsWith("after a");
  }

  String lastSteps() {
    return String.join(", ", trail);
  }

  @Override
  public Instant now() {
    return Instant.EPOCH.plus(elapsed);
  }

  @Override
  public Duration elapsed() {
    return elapsed;
  }

  @Override
  public void sleep(Duration duration) {
    elapsed = elapsed.plus(duration);
  }
}
