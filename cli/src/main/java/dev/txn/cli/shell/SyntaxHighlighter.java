package dev.txn.cli.shell;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jline.reader.LineReader;
import org.jline.reader.impl.DefaultHighlighter;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStringBuilder;
import org.jline.utils.AttributedStyle;

/** Highlights what is being typed. */
final class SyntaxHighlighter extends DefaultHighlighter {
  private static final AttributedStyle KEYWORD =
      AttributedStyle.DEFAULT.foreground(AttributedStyle.CYAN);
  private static final AttributedStyle LITERAL =
      AttributedStyle.DEFAULT.foreground(AttributedStyle.YELLOW);
  private static final Pattern TOKEN =
      Pattern.compile("(?<=\\s)--[a-z-]+|" + StatementSplitter.SQL_LITERAL + "|[\\p{L}\\p{N}_]+");

  private final Set<String> commands;

  SyntaxHighlighter(TabCompleter vocabulary) {
    commands = vocabulary.commands().collect(Collectors.toSet());
  }

  @Override
  public AttributedString highlight(LineReader reader, String buffer) {
    AttributedString plain = super.highlight(reader, buffer);
    if (reader.getSearchTerm() != null || reader.getRegionActive() != LineReader.RegionType.NONE) {
      return plain;
    }
    String text = plain.toString();
    AttributedStringBuilder painted = new AttributedStringBuilder();
    int done = 0;
    for (Matcher token = TOKEN.matcher(text); token.find(); done = token.end()) {
      painted
          .append(text.substring(done, token.start()))
          .styled(styleOf(token.group(), done == 0), token.group());
    }
    return painted.append(text.substring(done)).toAttributedString();
  }

  private AttributedStyle styleOf(String token, boolean isFirst) {
    if (TabCompleter.SQL_WORDS.contains(token.toLowerCase(Locale.ROOT))
        || (isFirst && commands.contains(token))) {
      return KEYWORD;
    } else if (token.matches("(?s)(--(?![a-z])|/\\*).*")) {
      return AttributedStyle.DEFAULT.faint();
    }
    return token.matches("(?s)([eE]?'|\\$).*|\\d+") ? LITERAL : AttributedStyle.DEFAULT;
  }
}
