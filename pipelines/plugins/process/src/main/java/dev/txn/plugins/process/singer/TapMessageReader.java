package dev.txn.plugins.process.singer;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.process.ProgramOutput;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Runs a tap, and reads its messages one by one. Closing it before the last message ends the tap.
 */
final class TapMessageReader implements Closeable {
  static final String NOTHING_SELECTED =
      "gave neither a SCHEMA nor a RECORD, so it has probably selected no stream";
  static final String HOW_TO_SELECT =
      "select one in the file for \"catalog\". An older tap takes that file as \"properties\"";

  private static final int LONGEST_LINE = 256 << 20;
  private static final int LARGEST_STATE = 1 << 20;

  private final String program;
  private final InputStream output;
  private final LineReader reader;
  private long lines;

  TapMessageReader(ProgramOutput tap) throws IOException {
    this.program = tap.command().program();
    this.output = tap.open();
    this.reader = new LineReader(output, LONGEST_LINE, "records of " + program);
  }

  /** Returns the next message, or null once the tap has exited with 0. */
  @Nullable TapMessage next() throws IOException {
    byte[] line = reader.next();
    if (line == null) {
      return null;
    }
    lines++;
    TapMessage message;
    try {
      message = new TapMessage(line);
    } catch (JacksonException e) {
      // The line may be cut short because the tap has died, which is then the failure to report.
      output.readNBytes(1);
      throw badLine(
          "is not JSON: " + e.getOriginalMessage(),
          "a tap writes only messages to standard output, and its log to standard error");
    }
    if (message.type().equals("BATCH")) {
      throw badLine(
          "is a BATCH message",
          "take \"batch_config\" out of the tap's config, so that it gives RECORD messages");
    } else if (message.type().equals("STATE") && message.json("value").length > LARGEST_STATE) {
      throw badLine("has a STATE of more than 1MiB", "select fewer streams in its catalog");
    }
    return message;
  }

  /** The error for the line that was read last. */
  TxnException badLine(String how, String hint) {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT, "line " + lines + " of " + program + " " + how, hint);
  }

  @Override
  public void close() throws IOException {
    output.close();
  }
}
