package dev.txn.cli.shell;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jline.reader.CompletingParsedLine;
import org.jline.reader.EOFError;
import org.jline.reader.ParsedLine;
import org.jline.reader.Parser;

/** Tells JLine whether Enter ends a statement, and which word is under the cursor. */
final class StatementParser implements Parser {
  private static final Pattern NAME_AT_END = Pattern.compile("(\"[^\"\\s]*|[\\p{L}\\p{N}_]*)\\z");
  private static final Pattern WORD_AT_END = Pattern.compile("[^\\s;]*\\z");
  private static final int MAX_WORD_LENGTH = 4096;

  /**
   * The input line, parsed up to the cursor.
   *
   * @param before the command's words before the current word; for SQL, all the text before it
   */
  record Typed(String line, int cursor, boolean isSql, List<String> before, String word)
      implements CompletingParsedLine {
    @Override
    public int wordCursor() {
      return word.length();
    }

    @Override
    public int wordIndex() {
      return before.size();
    }

    @Override
    public List<String> words() {
      return Stream.concat(before.stream(), Stream.of(word)).toList();
    }

    @Override
    public CharSequence escape(CharSequence candidate, boolean complete) {
      return isSql ? candidate : candidate.toString().replaceAll("[\\s'\"\\\\;#]", "\\\\$0");
    }

    @Override
    public int rawWordCursor() {
      return word.length();
    }

    @Override
    public int rawWordLength() {
      return word.length();
    }
  }

  @Override
  public ParsedLine parse(String line, int cursor, ParseContext context) {
    if (context == ParseContext.ACCEPT_LINE
        && StatementSplitter.of(line).unfinished().isPresent()) {
      throw new EOFError(-1, -1, "the statement goes on");
    }
    String typed = line.substring(0, Math.min(cursor, line.length()));
    // Append a letter, so that the last statement is the one that the cursor is in.
    StatementSplitter all = StatementSplitter.of(typed + "x");
    Optional<StatementSplitter.Statement> last =
        all.unfinished().or(() -> all.complete().stream().reduce((first, second) -> second));
    boolean isSql = last.filter(StatementSplitter.Statement::isSql).isPresent();
    Matcher word =
        (isSql ? NAME_AT_END : WORD_AT_END)
            .matcher(typed)
            .region(Math.max(0, typed.length() - MAX_WORD_LENGTH), typed.length());
    int start = word.find() ? word.start() : typed.length();
    List<String> words = last.map(StatementSplitter.Statement::words).orElse(List.of());
    return new Typed(
        line,
        cursor,
        isSql,
        isSql
            ? List.of(typed.substring(0, start))
            : words.subList(0, Math.max(0, words.size() - 1)),
        typed.substring(start));
  }

  /** No character escapes another, or JLine would remove the backslashes from SQL. */
  @Override
  public boolean isEscapeChar(char c) {
    return false;
  }
}
