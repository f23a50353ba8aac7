package dev.txn.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class FailedWriteTest extends InFolder {
  /** The deadlock that this guards against took some of these runs, not each. */
  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void anAttemptThatFailsWhileItsRowsAreWrittenEnds() throws IOException {
    pipeline(IDS + "max_pending: 2\n" + TO_OUT);
    ids("in/a", LongStream.range(0, 20_000).toArray());
    append("in/a", "broken\n");
    ids("in/b", 1);
    for (int run = 0; run < 30; run++) {
      txn("run").exits(1).says("in/a:20001");
    }
    assertThat(idsIn("out")).isEmpty();
  }
}
