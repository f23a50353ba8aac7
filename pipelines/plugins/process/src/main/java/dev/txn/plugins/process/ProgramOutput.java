package dev.txn.plugins.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.temporal.ChronoUnit;
import java.util.Map;

/**
 * Runs a program, and provides its standard output as an input. The stream ends once every process
 * that could write to it has closed it, and the program has exited with 0. Any other exit makes the
 * read throw.
 */
public record ProgramOutput(
    ProgramCommand command, Attempt attempt, Map<String, String> variables, Collector collector)
    implements ByteInput {
  @Override
  public String name() {
    return "output of " + command.program();
  }

  @Override
  @SuppressWarnings(
      "try") // The spare end is held only so that opening the other two does not block.
  public InputStream open() throws IOException {
    // Use a named pipe. Java closes its own pipes when the program exits, which would cut off a
    // child such as tee.
    Path pipe = namedPipe();
    ProcessBuilder builder = command.builder(variables).redirectOutput(pipe.toFile());
    builder.environment().put("TXN_TXID", Long.toString(attempt.txid()));
    builder.environment().put("TXN_ATTEMPT", Integer.toString(attempt.number()));
    try (FileChannel spare =
        FileChannel.open(pipe, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      FileChannel reading = FileChannel.open(pipe, StandardOpenOption.READ);
      try {
        return new Output(reading, command.start(builder), command);
      } catch (TxnException e) {
        reading.close();
        throw e;
      }
    }
  }

  private Path namedPipe() throws IOException {
    Path pipe = collector.scratchFolder().resolve("stdout");
    Process mkfifo =
        new ProcessBuilder("mkfifo", pipe.toString()).redirectErrorStream(true).start();
    String said = new String(mkfifo.getInputStream().readAllBytes(), UTF_8).strip();
    if (!Files.exists(pipe)) {
      throw new IOException(said);
    }
    return pipe;
  }

  private static final class Output extends BlockInputStream {
    private final FileChannel pipe;
    private final ProcessTree processTree;
    private final ProgramCommand command;
    private boolean succeeded;

    Output(FileChannel pipe, ProcessTree tree, ProgramCommand command) {
      this.pipe = pipe;
      this.processTree = tree;
      this.command = command;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = pipe.read(ByteBuffer.wrap(buffer, offset, length));
      if (count < 0) {
        // The attempt's own timeout interrupts the wait.
        processTree.awaitSuccess(ChronoUnit.CENTURIES.getDuration());
        succeeded = true;
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      try (pipe) {
        if (!succeeded) {
          processTree.terminate();
          if (Thread.currentThread().isInterrupted() && !processTree.stderrSuffix().isEmpty()) {
            command.context().warn(command.program() + " was ended" + processTree.stderrSuffix());
          }
        }
      }
    }
  }
}
