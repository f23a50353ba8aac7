package dev.txn.cli.shell;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.jline.reader.Parser;
import org.junit.jupiter.api.Test;

class StatementSplitterTest {
  private static final List<String> PIECES =
      List.of(
          "a", "é", " ", "'", "\"", "\\", ";", "#", "\n", "--", "/*", "*/", "$$", "select ", "e'",
          "txn ");

  @Test
  void aQuotedWordComesBackAsItWas() {
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      String word = noise(random);
      String text =
          "run '"
              + word.replace("'", "'\\''")
              + "' \""
              + word.replaceAll("[\"\\\\]", "\\\\$0")
              + "\"\nselect '"
              + word.replace("'", "''")
              + "';";
      assertThat(
              StatementSplitter.of(text).complete().stream()
                  .map(StatementSplitter.Statement::words))
          .as(text)
          .containsExactly(
              List.of("run", word, word), List.of("select '" + word.replace("'", "''") + "'"));
    }
  }

  @Test
  void whateverIsTypedHasAWordUnderTheCursor() {
    Random random = new Random(2);
    for (int round = 0; round < 5000; round++) {
      String text = noise(random);
      int cursor = random.nextInt(text.length() + 1);
      assertThat(text.substring(0, cursor))
          .endsWith(new StatementParser().parse(text, cursor, Parser.ParseContext.COMPLETE).word());
    }
  }

  @Test
  void longLiteralsAndCommentsAreNoTrouble() {
    String much = "a\\'".repeat(100_000);
    assertThat(
            StatementSplitter.of("select e'" + much + "' /*" + much + "*/ $x$" + much + "$x$;")
                .complete())
        .hasSize(1);
  }

  private static String noise(Random random) {
    return random
        .ints(random.nextInt(12), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(joining());
  }
}
