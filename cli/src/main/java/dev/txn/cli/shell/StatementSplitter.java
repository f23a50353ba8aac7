package dev.txn.cli.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits the shell's input into statements. SQL starts with a keyword and ends at a semicolon.
 * Anything else is a command, which is quoted as in sh, and ends at a semicolon or at the end of
 * its line.
 *
 * @param complete the statements that have ended
 * @param unfinished the statement that has begun but not ended, if any
 */
record StatementSplitter(List<Statement> complete, Optional<Statement> unfinished) {
  // Includes the keywords that modify data, so that they get an error about SQL rather than about
  // an unknown command.
  private static final Pattern SQL_START =
      Pattern.compile(
          "(?i)\\(|(select|from|with|values|table|describe|summarize|pivot|unpivot|show|explain|insert|update|delete|create|drop|alter|copy|set)\\b");
  private static final Pattern STATEMENT_GAP =
      Pattern.compile("(?s)[\\s;\\uFEFF]+|(#|--)[^\\n]*|/\\*.*?\\*/");

  /**
   * Matches a string, quoted name or comment in SQL, where a semicolon does not end the statement.
   * It may be unterminated.
   */
  static final Pattern SQL_LITERAL =
      Pattern.compile(
          "(?s)\\b[eE]'(?:[^'\\\\]++|\\\\.|'')*+'?|'[^']*+'?|\"[^\"]*+\"?|--[^\\n"
              + "]*|/\\*.*?(?:\\*/|\\z)|(?<!\\w)(\\$(?:[a-zA-Z_]\\w*)?\\$).*?(?:\\1|\\z)");

  private static final Pattern SQL_END = Pattern.compile(SQL_LITERAL + "|;");

  /**
   * One statement.
   *
   * @param offset where it starts in the text
   * @param words the words of a command, without a leading "txn"; for SQL, the whole text
   */
  record Statement(int offset, boolean isSql, List<String> words) {}

  static StatementSplitter of(String text) {
    List<Statement> whole = new ArrayList<>();
    for (int at = skipGap(text, 0); at < text.length(); ) {
      boolean isSql =
          text.startsWith("/*", at)
              || SQL_START.matcher(text).region(at, text.length()).lookingAt();
      List<String> words = new ArrayList<>();
      int end = isSql ? readSql(text, at, words) : readCommand(text, at, words);
      Statement statement =
          new Statement(
              at,
              isSql,
              words.subList(words.size() > 1 && words.get(0).equals("txn") ? 1 : 0, words.size()));
      if (end < 0) {
        return new StatementSplitter(whole, Optional.of(statement));
      } else if (!words.isEmpty()) {
        whole.add(statement);
      }
      at = skipGap(text, end);
    }
    return new StatementSplitter(whole, Optional.empty());
  }

  private static int skipGap(String text, int from) {
    int at = from;
    for (Matcher gap = STATEMENT_GAP.matcher(text); gap.region(at, text.length()).lookingAt(); ) {
      at = gap.end();
    }
    return at;
  }

  /**
   * Adds the SQL to {@code words}, and returns the offset of its end, or -1 if it has no end.
   * {@link #readCommand} does the same for a command.
   */
  private static int readSql(String text, int from, List<String> words) {
    for (Matcher piece = SQL_END.matcher(text).region(from, text.length()); piece.find(); ) {
      if (piece.group().equals(";")) {
        words.add(text.substring(from, piece.start()));
        return piece.end();
      }
    }
    words.add(text.substring(from));
    return -1;
  }

  private static int readCommand(String text, int from, List<String> words) {
    StringBuilder word = new StringBuilder();
    boolean isInWord = false;
    char quote = 0;
    int at = from;
    for (; at < text.length(); at++) {
      char c = text.charAt(at);
      if (quote == 0 && (c == '\n' || c == ';' || (c == '#' && !isInWord))) {
        break;
      } else if (escapes(text, at, quote)) {
        if (++at == text.length()) {
          return -1;
        } else if (text.charAt(at) != '\n') {
          word.append(text.charAt(at));
          isInWord = true;
        }
      } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
        quote = quote == 0 ? c : 0;
        isInWord = true;
      } else if (quote != 0 || !Character.isWhitespace(c)) {
        word.append(c);
        isInWord = true;
      } else {
        endWord(word, isInWord, words);
        isInWord = false;
      }
    }
    endWord(word, isInWord, words);
    return quote == 0 ? at : -1;
  }

  private static boolean escapes(String text, int at, char quote) {
    return text.charAt(at) == '\\'
        && (quote == 0
            || (quote == '"' && (text.startsWith("\"", at + 1) || text.startsWith("\\", at + 1))));
  }

  private static void endWord(StringBuilder word, boolean isInWord, List<String> words) {
    if (isInWord) {
      words.add(word.toString());
    }
    word.setLength(0);
  }
}
