package dev.txn.plugins.formats.lines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.re2j.Matcher;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BacktrackerTest {
  private static final List<String> CHARACTERS =
      List.of(
          "a",
          "b",
          " ",
          "é",
          "😀",
          ".",
          "\\S",
          "\\d",
          "\\w",
          "\\s",
          "[ab]",
          "[^a]",
          "[]a]",
          "[^]b]",
          "[[:alpha:]1]",
          "[a\\]]",
          "[[]",
          "\\[",
          "]",
          "\\x61",
          "\\p{L}",
          "\\n");
  private static final List<String> REPETITIONS =
      List.of(
          "", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0}", "{1,}", "{0,2}", "{1,2}?");
  private static final List<String> TEXT =
      List.of("a", "a", "b", " ", "1", "é", "😀", "]", "[", "\n");

  private final Random random = new Random(3);

  @Test
  void itFindsTheMatchAndTheGroupsThatRe2Finds() {
    int found = 0;
    int givenUp = 0;
    for (int i = 0; i < 4000; i++) {
      Regex regex = Regex.parse(alternatives(2));
      Backtracker backtracker =
          BacktrackerCompiler.compile(regex).orElseThrow(() -> new AssertionError(regex));
      for (int j = 0; j < 25; j++) {
        String line =
            random.ints(random.nextInt(9), 0, TEXT.size()).mapToObj(TEXT::get).collect(joining());
        byte[] padded = ("a" + line + "a").getBytes(UTF_8);
        Matcher theirs = regex.pattern().matcher(line);
        boolean matches = theirs.find();
        if (!backtracker.find(padded, 1, padded.length - 1)) {
          givenUp += matches ? 1 : 0;
          continue;
        }
        found++;
        assertThat(matches).as("%s on %s", regex, line).isTrue();
        for (int group = 1; group <= theirs.groupCount(); group++) {
          assertThat(List.of(backtracker.start(group), backtracker.end(group)))
              .as("group %d of %s on %s", group, regex, line)
              .containsExactly(
                  paddedOffset(line, theirs.start(group)), paddedOffset(line, theirs.end(group)));
        }
      }
    }
    assertThat(found).isGreaterThan(30_000);
    assertThat(givenUp).isLessThan(found / 20);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(a)*",
        "(ab){2}",
        "(a)??",
        "(?i)a",
        "(?i:a)",
        "\\ba",
        "\\Qa\\E",
        "a{,2}",
        "(a|(b)+)",
        "^*",
        "\\pL",
        "\\z"
      })
  void itLeavesOtherPatternsToRe2(String pattern) {
    assertThat(BacktrackerCompiler.compile(Regex.parse(pattern))).isEmpty();
  }

  /** Trying every way would not end in years. */
  @Test
  void itGivesUpBeforeItsTimeIsMoreThanLinear() {
    Regex regex = Regex.parse("^(?:" + ".*a".repeat(12) + "b|(a))");
    byte[] line = "a".repeat(100_000).getBytes(UTF_8);
    assertThat(regex.pattern().matcher(line).find()).isTrue();
    assertThat(BacktrackerCompiler.compile(regex).orElseThrow().find(line, 0, line.length))
        .isFalse();
  }

  private static int paddedOffset(String line, int index) {
    return index < 0 ? index : 1 + line.substring(0, index).getBytes(UTF_8).length;
  }

  private String alternatives(int depth) {
    return IntStream.range(0, random.nextInt(4) == 0 ? 2 : 1)
        .mapToObj(
            n ->
                IntStream.range(0, random.nextInt(4)).mapToObj(m -> part(depth)).collect(joining()))
        .collect(joining("|"));
  }

  private String part(int depth) {
    int kind = random.nextInt(12);
    if (kind == 0) {
      return pick(List.of("^", "$"));
    } else if (kind < 6 && depth > 0) {
      return pick(List.of("(", "(", "(?:"))
          + alternatives(depth - 1)
          + pick(List.of(")", ")", ")?"));
    }
    return pick(CHARACTERS) + pick(REPETITIONS);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
