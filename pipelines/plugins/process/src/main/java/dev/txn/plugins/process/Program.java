package dev.txn.plugins.process;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A program's standard output. The stream ends only if the program exits with 0, and otherwise
 * throws.
 */
record Program(
    List<String> command,
    Path folder,
    Attempt attempt,
    Map<String, String> variables,
    Collector collector)
    implements ByteInput {
  @Override
  public String name() {
    return "output of " + command.get(0);
  }

  @Override
  public InputStream open() throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().putAll(variables);
    builder.environment().put("TXN_TXID", Long.toString(attempt.txid()));
    builder.environment().put("TXN_ATTEMPT", Integer.toString(attempt.number()));
    Process process;
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new TxnException(
          Fault.PERMANENT,
          "cannot start "
              + command.get(0)
              + ": "
              + String.valueOf(e.getMessage()).replaceFirst("(?s).*error(=\\d+,|: \\d+) ", ""),
          "\"command\" is a program and its arguments, with no shell. A script in the pipeline's"
              + " folder needs ./ in front, and the right to be executed",
          e);
    }
    collector.onCancel(() -> kill(process));
    process.getOutputStream().close();
    return new Output(process, new StreamTail(process.getErrorStream()), command.get(0));
  }

  private static void kill(Process process) {
    // Listed first, since a child whose parent has died can no longer be found.
    List<ProcessHandle> descendants =
        process.isAlive() ? process.descendants().toList() : List.of();
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  private static final class Output extends InputStream {
    private final Process process;
    private final StreamTail errors;
    private final String program;

    Output(Process process, StreamTail errors, String program) {
      this.process = process;
      this.errors = errors;
      this.program = program;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = process.getInputStream().read(buffer, offset, length);
      try {
        if (count < 0 && process.waitFor() != 0) {
          String said = errors.await();
          throw new TxnException(
              Fault.PASSING,
              program
                  + " exited with "
                  + process.exitValue()
                  + (said.isEmpty() ? "" : ": " + said));
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("the attempt was ended");
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      kill(process);
      process.getInputStream().close();
    }
  }
}
