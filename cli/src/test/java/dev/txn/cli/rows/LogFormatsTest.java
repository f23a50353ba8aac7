package dev.txn.cli.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Logs in logfmt, and in the named patterns of the format lines. */
class LogFormatsTest extends InFolder {
  @Test
  void logfmtIsFollowedWithGuessedColumns() throws IOException {
    follows("type: logfmt");
    write("in/a", "ts=2026-01-31T08:00:00Z n=1 msg=\"a \\\"b\\\"\" slow\nn= msg=\"cu");
    run();
    append("in/a", "t\" msg=again\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"ts\":\"2026-01-31T08:00:00Z\",\"n\":1,\"msg\":\"a \\\"b\\\"\",\"slow\":true}",
            "{\"ts\":null,\"n\":null,\"msg\":\"cut\",\"slow\":null,\"msg_2\":\"again\"}");
    txn("verify").exits(0);
  }

  @Test
  void declaredLogfmtColumnsAreWarnedOfWhatTheyMiss() throws IOException {
    follows("type: logfmt, columns: {level: text, tag: text}");
    write("in/a", "levl=info tag=a tag=b\n");
    run().says("did you mean from: \"levl\"", "declare the column \"tag_2\"");
    assertThat(linesIn("out")).containsExactly("{\"level\":null,\"tag\":\"a\"}");
  }

  private void follows(String emitter) throws IOException {
    pipeline(
        "coordinator: {type: tail, path: 'in/*', settle: 0s}\nemitter: {%s}\n".formatted(emitter)
            + TO_OUT);
  }
}
