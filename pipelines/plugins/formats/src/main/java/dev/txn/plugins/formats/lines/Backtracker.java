package dev.txn.plugins.formats.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.re2j.Pattern;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Matches the usual patterns of logs against valid UTF-8 by backtracking, which is many times
 * faster than RE2/J. It gives up after a number of steps that is linear in the line's length, and
 * the caller then asks RE2/J. An instance is for one thread.
 */
final class Backtracker {
  private static final int STEPS_PER_BYTE = 16;

  private final Step first;
  private final int[] bounds;
  private byte[] line = {};
  private int from;
  private int to;
  private long stepsLeft;

  /** A part of a pattern, with all that follows it. */
  sealed interface Step {}

  /** From {@code min} to {@code max} characters of a set. */
  record Run(CharacterSet set, int min, int max, boolean isGreedy, Step next) implements Step {}

  /** Tries {@code preferred}, and then {@code other}. */
  record Choice(Step preferred, Step other) implements Step {}

  /** Notes the start of group n as bound 2n, or its end as bound 2n + 1. */
  record Bound(int index, Step next) implements Step {}

  /** Requires the start or the end of the line. */
  record Anchor(boolean isStart, Step next) implements Step {}

  /** The end of the pattern. */
  record Done() implements Step {}

  /** The characters that one literal, class or dot matches. RE2/J decides that for each, once. */
  static final class CharacterSet {
    private static final int MAX_REMEMBERED = 1 << 14;
    private static final byte UNKNOWN = 0;
    private static final byte IN = 1;
    private static final byte OUT = 2;

    private final Pattern pattern;
    private final byte[] ascii = new byte[256];
    private final Map<String, Boolean> others = new HashMap<>();

    CharacterSet(Pattern pattern) {
      this.pattern = pattern;
    }

    /** Returns the length of the character at {@code at} if the set has it, and otherwise 0. */
    int lengthAt(byte[] line, int at) {
      byte known = ascii[line[at] & 0xFF];
      return known == UNKNOWN ? learn(line, at) : known & IN;
    }

    private int learn(byte[] line, int at) {
      int length = Math.max(1, Integer.numberOfLeadingZeros(~line[at] << 24));
      if (others.size() == MAX_REMEMBERED) {
        others.clear();
      }
      boolean has = others.computeIfAbsent(new String(line, at, length, UTF_8), pattern::matches);
      if (length == 1) {
        ascii[line[at]] = has ? IN : OUT;
      }
      return has ? length : 0;
    }
  }

  Backtracker(Step first, int groups) {
    this.first = first;
    this.bounds = new int[2 * (groups + 1)];
  }

  /** Whether the first match was found. If not, there is none, or the search was given up. */
  boolean find(byte[] bytes, int start, int end) {
    line = bytes;
    from = start;
    to = end;
    stepsLeft = STEPS_PER_BYTE * (end - start + 1L);
    Arrays.fill(bounds, -1);
    for (int at = start; at <= end && stepsLeft > 0; at++) {
      if ((at == end || !isContinuation(at)) && matches(first, at)) {
        return true;
      }
    }
    return false;
  }

  /** Where a group of the last match starts; -1 if it took no part in the match. */
  int start(int group) {
    return bounds[2 * group];
  }

  int end(int group) {
    return bounds[2 * group + 1];
  }

  private boolean matches(Step start, int startAt) {
    Step step = start;
    int at = startAt;
    // Once the steps are used up every way fails, so a worse match is never taken for the best.
    while (--stepsLeft > 0) {
      if (step instanceof Run run) {
        for (int i = 0; i < run.min(); i++) {
          int length = at < to ? run.set().lengthAt(line, at) : 0;
          if (length == 0) {
            stepsLeft -= i;
            return false;
          }
          at += length;
        }
        stepsLeft -= run.min();
        if (run.max() > run.min()) {
          return run.isGreedy() ? matchesLongest(run, at) : matchesShortest(run, at);
        }
        step = run.next();
      } else if (step instanceof Bound bound) {
        bounds[bound.index()] = at;
        if (matches(bound.next(), at)) {
          return true;
        }
        // No group is repeated, so it had no bound before.
        bounds[bound.index()] = -1;
        return false;
      } else if (step instanceof Choice choice) {
        if (matches(choice.preferred(), at)) {
          return true;
        }
        step = choice.other();
      } else if (step instanceof Anchor anchor) {
        if (at != (anchor.isStart() ? from : to)) {
          return false;
        }
        step = anchor.next();
      } else {
        return true;
      }
    }
    return false;
  }

  private boolean matchesLongest(Run run, int least) {
    CharacterSet set = run.set();
    int at = least;
    for (int left = run.max() - run.min(); left > 0 && at < to; left--) {
      int length = set.lengthAt(line, at);
      if (length == 0) {
        break;
      }
      at += length;
    }
    stepsLeft -= at - least;
    for (; at >= least && stepsLeft > 0; at--) {
      if ((at == to || !isContinuation(at)) && matches(run.next(), at)) {
        return true;
      }
    }
    return false;
  }

  private boolean matchesShortest(Run run, int least) {
    int at = least;
    for (int left = run.max() - run.min(); !matches(run.next(), at); left--) {
      int length = left > 0 && at < to && stepsLeft > 0 ? run.set().lengthAt(line, at) : 0;
      if (length == 0) {
        return false;
      }
      at += length;
    }
    return true;
  }

  private boolean isContinuation(int at) {
    return (line[at] & 0xC0) == 0x80;
  }
}
