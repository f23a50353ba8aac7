package dev.txn.plugins.formats.lines;

import com.google.re2j.Pattern;
import dev.txn.plugins.formats.lines.Backtracker.CharacterSet;
import dev.txn.plugins.formats.lines.Backtracker.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;

/**
 * Makes a {@link Backtracker} of a pattern that RE2/J has accepted. It knows literals, classes,
 * their repetitions, groups, optional groups, alternatives, ^ and $. A pattern with anything else,
 * such as a flag or a repeated group, is left to RE2/J.
 */
final class BacktrackerCompiler {
  /** Matching recurses at most once for each character of the pattern. */
  private static final int MAX_PATTERN_LENGTH = 1000;

  private static final java.util.regex.Pattern ONE_CHARACTER =
      java.util.regex.Pattern.compile(
          "\\[\\^?+]?+(?:\\[:\\^?[a-z]+:]|\\\\.|\\[(?!:)|[^]\\[\\\\])*+]"
              + "|\\\\(?:[dDsSwWtnrf\\p{Punct} ]|x\\p{XDigit}{2}|[pP]\\{\\^?\\w+})"
              + "|[^\\[\\\\()|*+?{^$]");
  private static final java.util.regex.Pattern GROUP_START =
      java.util.regex.Pattern.compile("\\((?:\\?P?<\\w+>|\\?:|(?!\\?))");
  private static final java.util.regex.Pattern REPETITION =
      java.util.regex.Pattern.compile("(?:([*+?])|\\{(0|[1-9]\\d*)(,(0|[1-9]\\d*)?)?})(\\?)?");

  private final String text;
  private final Map<String, CharacterSet> sets = new HashMap<>();
  private int at;
  private int groups;

  private BacktrackerCompiler(String text) {
    this.text = text;
  }

  static Optional<Backtracker> compile(Regex regex) {
    String text = regex.pattern().pattern();
    if (text.length() > MAX_PATTERN_LENGTH) {
      return Optional.empty();
    }
    BacktrackerCompiler compiler = new BacktrackerCompiler(text);
    UnaryOperator<Step> whole = compiler.readAlternatives();
    return compiler.at == text.length()
        ? Optional.of(new Backtracker(whole.apply(new Backtracker.Done()), compiler.groups))
        : Optional.empty();
  }

  /**
   * Reads as far as it understands the pattern. Like each part, the result is a function from the
   * steps that follow the part to its own first step.
   */
  private UnaryOperator<Step> readAlternatives() {
    List<UnaryOperator<Step>> parts = new ArrayList<>();
    for (Optional<UnaryOperator<Step>> part = readPart(); part.isPresent(); part = readPart()) {
      parts.add(part.get());
    }
    UnaryOperator<Step> sequence =
        next -> {
          Step step = next;
          for (int i = parts.size() - 1; i >= 0; i--) {
            step = parts.get(i).apply(step);
          }
          return step;
        };
    if (!skip("|")) {
      return sequence;
    }
    UnaryOperator<Step> others = readAlternatives();
    return next -> new Backtracker.Choice(sequence.apply(next), others.apply(next));
  }

  private Optional<UnaryOperator<Step>> readPart() {
    if (skip("^") || skip("$")) {
      boolean isStart = text.charAt(at - 1) == '^';
      return Optional.of(next -> new Backtracker.Anchor(isStart, next));
    }
    return take(ONE_CHARACTER)
        .map(character -> readRun(character.group()))
        .or(() -> take(GROUP_START).map(start -> readGroup(!start.group().equals("(?:"))));
  }

  private UnaryOperator<Step> readRun(String character) {
    CharacterSet set =
        sets.computeIfAbsent(
            character, key -> new CharacterSet(Pattern.compile(key, Pattern.DOTALL)));
    Matcher repetition = take(REPETITION).orElse(null);
    if (repetition == null) {
      return next -> new Backtracker.Run(set, 1, 1, true, next);
    }
    String sign = repetition.group(1);
    int min;
    int max;
    if (sign != null) {
      min = sign.equals("+") ? 1 : 0;
      max = sign.equals("?") ? 1 : Integer.MAX_VALUE;
    } else if (repetition.group(3) == null) {
      min = Integer.parseInt(repetition.group(2));
      max = min;
    } else {
      min = Integer.parseInt(repetition.group(2));
      max = repetition.group(4) == null ? Integer.MAX_VALUE : Integer.parseInt(repetition.group(4));
    }
    return next -> new Backtracker.Run(set, min, max, repetition.group(5) == null, next);
  }

  private UnaryOperator<Step> readGroup(boolean captures) {
    int bound = captures ? 2 * ++groups : 0;
    UnaryOperator<Step> inner = readAlternatives();
    // If the group does not end here, nothing more is read, and so the pattern is declined.
    boolean isOptional = skip(")") && !text.startsWith("??", at) && skip("?");
    UnaryOperator<Step> group =
        captures
            ? next ->
                new Backtracker.Bound(bound, inner.apply(new Backtracker.Bound(bound + 1, next)))
            : inner;
    return isOptional ? next -> new Backtracker.Choice(group.apply(next), next) : group;
  }

  private boolean skip(String expected) {
    boolean isThere = text.startsWith(expected, at);
    at += isThere ? expected.length() : 0;
    return isThere;
  }

  private Optional<Matcher> take(java.util.regex.Pattern token) {
    Matcher match = token.matcher(text).region(at, text.length());
    if (!match.lookingAt()) {
      return Optional.empty();
    }
    at = match.end();
    return Optional.of(match);
  }
}
